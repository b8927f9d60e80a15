#include "analysis/syscalls/latency.h"

#include <math.h>

#include "base/vec.h"

enum {
	STEPS = 1 << LATENCY_STEP_BITS
};

static uint64_t bucket_middle(uint32_t bucket)
{
	unsigned shift = MAX(bucket / STEPS, 1) - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + ((UINT64_C(1) << shift) >> 1);
}

/* The buckets cover whole powers of two, from the least that is in use to the greatest. */
static void count_in_bucket(struct latency *latency, uint32_t bucket, uint64_t count)
{
	if (bucket - latency->first_bucket >= latency->bucket_count) {
		uint32_t old_first = latency->bucket_count ? latency->first_bucket : bucket;
		uint32_t first = MIN(old_first, bucket) / STEPS * STEPS;
		uint32_t end = MAX(old_first + latency->bucket_count, (bucket / STEPS + 1) * STEPS);
		uint64_t *words = xcalloc(end - first, sizeof(*words));

		if (latency->bucket_count)
			memcpy(words + (old_first - first), latency->words,
			       latency->bucket_count * sizeof(*words));
		free(latency->words);
		latency->words = words;
		latency->first_bucket = first;
		latency->bucket_count = end - first;
	}
	latency->words[bucket - latency->first_bucket] += count;
}

static void use_buckets(struct latency *latency)
{
	if (latency->bucket_count)
		return;

	autofree uint64_t *durations = latency->words;

	latency->words = NULL;
	for (size_t i = 0; i < latency->count; i++)
		count_in_bucket(latency, latency_bucket(durations[i]), 1);
}

void latency_add_slowly(struct latency *latency, uint64_t duration)
{
	size_t at = latency->count;

	if (at >= LATENCY_EXACT) {
		use_buckets(latency);
		count_in_bucket(latency, latency_bucket(duration), 1);
		return;
	}
	if (!(at & (at - 1)))
		latency->words = xreallocarray(latency->words, MAX(2 * at, 1), sizeof(uint64_t));
	for (; at && latency->words[at - 1] > duration; at--)
		latency->words[at] = latency->words[at - 1];
	latency->words[at] = duration;
}

void latency_merge(struct latency *latency, const struct latency *more)
{
	if (!more->bucket_count) {
		for (size_t i = 0; i < more->count; i++)
			latency_add(latency, more->words[i]);
		return;
	}
	use_buckets(latency);
	for (uint32_t i = 0; i < more->bucket_count; i++)
		count_in_bucket(latency, more->first_bucket + i, more->words[i]);
	latency->min = latency->count ? MIN(latency->min, more->min) : more->min;
	latency->max = MAX(latency->max, more->max);
	latency->count += more->count;
	latency->total += more->total;
	latency->squares += more->squares;
}

uint64_t latency_percentile(const struct latency *latency, unsigned percent)
{
	uint64_t rank = MAX((latency->count * percent + 99) / 100, 1);
	uint32_t at = 0;

	if (rank >= latency->count)
		return latency->max;
	if (!latency->bucket_count)
		return latency->words[rank - 1];
	for (uint64_t seen = latency->words[0]; seen < rank; seen += latency->words[at])
		at++;
	return MIN(MAX(bucket_middle(latency->first_bucket + at), latency->min), latency->max);
}

double latency_relative_error(const struct latency *latency)
{
	double count = (double)latency->count, total = (double)latency->total;

	if (latency->count < 2 || !latency->total)
		return 0;
	return 100 * sqrt(fmax(latency->squares * count - total * total, 0) / (count - 1)) / total;
}

static unsigned power_of(uint64_t duration)
{
	return 63 - (unsigned)__builtin_clzll(duration | 1);
}

void latency_histogram(const struct latency *latency, uint64_t counts[64])
{
	memset(counts, 0, 64 * sizeof(*counts));
	for (size_t i = 0; !latency->bucket_count && i < latency->count; i++)
		counts[power_of(latency->words[i])]++;
	for (uint32_t i = 0; i < latency->bucket_count; i++)
		counts[power_of(bucket_middle(latency->first_bucket + i))] += latency->words[i];
}

void latency_free(struct latency *latency)
{
	free(latency->words);
	*latency = (struct latency){ 0 };
}
