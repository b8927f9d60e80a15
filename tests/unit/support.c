#include "support.h"

#include "base/memory.h"

void out_of_memory(void)
{
	abort();
}

uint64_t next_random(uint64_t *seed)
{
	uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

void assert_succeeds(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

void assert_fails_with(struct error *error, const char *words)
{
	if (!error)
		fail_msg("no error; expected '%s'", words);
	else if (!strstr(error->message, words))
		fail_msg("'%s' lacks '%s'", error->message, words);
	error_free(error);
}
