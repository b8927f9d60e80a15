#include "cli/rate_options.h"

#include <strings.h>

#include "capture/event_terms.h"

struct error *option_set_period(void *target, const char *value)
{
	uint64_t *number = target;

	if (!event_number(value, number) || !*number || *number > INT64_MAX)
		return error_new("'%s' is not a whole number above 0", value);
	return NULL;
}

struct error *option_set_frequency(void *target, const char *value)
{
	*(uint64_t *)target = UINT64_MAX;
	return strcasecmp(value, "max") != 0 ? option_set_period(target, value) : NULL;
}

struct error *check_rate(const struct record_options *options)
{
	if (options->frequency && options->period)
		return error_new("-F and -c both say how often to sample; give one");
	return NULL;
}
