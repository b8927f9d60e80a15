/*
 * Weights over time. Time is cut into equal slices, which double in length whenever there would be
 * too many. The result does not depend on the order of additions, or on when the slices doubled.
 */
#pragma once

#include "base/arena.h"
#include "base/outbuf.h"
#include "model/filter.h"

struct slice {
	uint64_t number; /* its times, shifted right */
	uint64_t weight;
};

struct series {
	VEC(struct slice) slices; /* those that have weight, in order */
	uint64_t untimed;
};

typedef VEC(const struct series *) series_list;

/* All zeros is an empty one. */
struct slicer {
	const struct filter *filter; /* a span's weight lies in the times that this admits */
	bool ignores_time;
	unsigned shift;
	uint64_t first, last; /* the times seen; both 0 if none */
	size_t later_slices;  /* all but the first of each series */
	VEC(struct series *) all;
	struct series merged; /* scratch */
	struct arena arena;
};

void slicer_free(struct slicer *slicer);
/* Spreads a weight evenly from `start` up to `end`. `*series` is made if it is NULL. */
void slicer_add(struct slicer *slicer, struct series **series, uint64_t start, uint64_t end,
		uint64_t weight);
/* Doubles the slices' length. */
void slicer_coarsen(struct slicer *slicer);
size_t slicer_count(const struct slicer *slicer);

/* The sum of the series, as the numbers "untimed,gap,weight,gap,weight...". Skips NULLs. */
void out_series(struct outbuf *out, struct slicer *slicer, const struct series *const *series,
		size_t count);
