/* The distribution of some durations, in bounded memory. All zeros is an empty one. */
#pragma once

#include "base/common.h"

enum {
	LATENCY_EXACT = 64,    /* up to this many durations are kept as they are */
	LATENCY_STEP_BITS = 6, /* beyond that, each power of two has 2^6 buckets */
};

struct latency {
	uint64_t count, total, min, max;
	double squares;	 /* their sum */
	uint64_t *words; /* the durations, or the counts of the buckets from `first_bucket` */
	uint32_t first_bucket, bucket_count;
};

static inline uint32_t latency_bucket(uint64_t duration)
{
	unsigned shift = 63 - LATENCY_STEP_BITS -
			 (unsigned)__builtin_clzll(duration | UINT64_C(1) << LATENCY_STEP_BITS);

	return (shift << LATENCY_STEP_BITS) + (uint32_t)(duration >> shift);
}

void latency_add_slowly(struct latency *latency, uint64_t duration);

static inline void latency_add(struct latency *latency, uint64_t duration)
{
	uint32_t at = latency_bucket(duration) - latency->first_bucket;

	if (likely(at < latency->bucket_count))
		latency->words[at]++;
	else
		latency_add_slowly(latency, duration);
	latency->min = latency->count++ ? MIN(latency->min, duration) : duration;
	latency->max = MAX(latency->max, duration);
	latency->total += duration;
	latency->squares += (double)duration * (double)duration;
}

/* Adds all of `more`. */
void latency_merge(struct latency *latency, const struct latency *more);
/*
 * The least duration that `percent` of them do not exceed: exact up to LATENCY_EXACT of them, and
 * otherwise within 0.8%. 0 if there are none.
 */
uint64_t latency_percentile(const struct latency *latency, unsigned percent);
/* The standard error of the mean, as a percentage of the mean. 0 for fewer than two. */
double latency_relative_error(const struct latency *latency);
/* `counts[N]` becomes how many lie from 2^N up to 2^(N+1); 0 counts as 1. */
void latency_histogram(const struct latency *latency, uint64_t counts[64]);
void latency_free(struct latency *latency);
