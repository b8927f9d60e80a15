/* Exact percentiles of timed calls, by the rule of --slower-than. */
#pragma once

#include "model/chosen_calls.h"

static inline uint64_t exact_percentile(unsigned percent, const uint64_t *sorted, size_t count)
{
	return call_limit_length((struct call_limit){ .millionths = percent * 10000 }, sorted,
				 count);
}
