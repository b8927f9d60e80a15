/*
 * Weights over time. Time is cut into equal slices, which double in length whenever there would be
 * too many. The result does not depend on the order of additions, or on when the slices doubled.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "base/arena.h"
#include "base/outbuf.h"
#include "model/filter.h"

/* The page shows this weight as the counts of entries, which can so be the default weight's. */
#define COUNTING_WEIGHT "samples"

/* The spans of one thing. */
struct series;

typedef VEC(const struct series *) series_list;

/* All zeros is an empty one. */
struct slicer {
	const struct filter *filter; /* a span's weight lies in the times that this admits */
	bool ignores_time;
	unsigned shift;
	uint64_t first, last; /* the times seen; both 0 if none */
	size_t later_slices;  /* all but the first of each series */
	VEC(struct series *) sliced;
	struct arena arena;
};

void slicer_free(struct slicer *slicer);
/* Spreads a weight evenly over a span's time. `*series` is made if it is NULL. */
void slicer_add(struct slicer *slicer, struct series **series, const struct span *span,
		uint64_t weight);
/* Doubles the slices' length. */
void slicer_coarsen(struct slicer *slicer);
size_t slicer_count(const struct slicer *slicer);

/* When the first slice starts. */
static inline uint64_t slicer_origin(const struct slicer *slicer)
{
	return slicer->first >> slicer->shift << slicer->shift;
}

static inline uint64_t amount_by(struct amount amount, bool counts_spans)
{
	return counts_spans ? amount.count : amount.weight;
}

/*
 * The sum of the series, as the numbers "untimed,gap,weight,gap,weight...". Skips NULLs. Spans that
 * have no length can be counted instead of weighed. Returns how many slices it wrote.
 */
size_t out_series_by(struct outbuf *out, const struct slicer *slicer,
		     const struct series *const *series, size_t count, bool counts_spans);

static inline void out_series(struct outbuf *out, const struct slicer *slicer,
			      const struct series *const *series, size_t count)
{
	out_series_by(out, slicer, series, count, false);
}
