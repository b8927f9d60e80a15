#include "model/chosen_calls.h"

#include "model/time_ranges.h"

enum {
	MILLION = 1000000
};

static bool parse_percentile(const char *text, uint32_t *millionths)
{
	char *end;
	double share = strtod(text, &end) * (MILLION / 100.0) + 0.5;

	if (*end || text[strspn(text, "0123456789.")] || share < 1 || share >= MILLION + 1)
		return false;
	*millionths = (uint32_t)share;
	return true;
}

struct error *call_limit_parse(const char *option, const char *text, struct call_limit *limit)
{
	*limit = (struct call_limit){ 0 };
	if (*text == 'p' ? parse_percentile(text + 1, &limit->millionths)
			 : length_parse(text, &limit->length))
		return NULL;
	return error_new("%s: '%s' is neither a time with ns, us, ms or s after it, such as 30ms, "
			 "nor a percentile, such as p99",
			 option, text);
}

uint64_t call_limit_length(struct call_limit limit, const uint64_t *sorted, size_t count)
{
	if (!limit.millionths)
		return limit.length;
	return count ? sorted[((uint64_t)count * limit.millionths - 1) / MILLION] : 0;
}

void chosen_calls_free(struct chosen_calls *choice)
{
	if (!choice)
		return;
	vec_free(&choice->functions);
	thread_intervals_free(&choice->times);
	free(choice->summary);
	free(choice);
}
