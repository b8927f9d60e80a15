/* The places that counts are summed by, from a recording's topology. For counters.c alone. */
#pragma once

#include "analysis/counters/counters.h"

typedef VEC(struct counter_place) place_list;

/* What a recording's maps say was counted. */
struct counted_maps {
	counted_threads threads;
	counted_cpus cpus;
	counted_cpus clusters; /* of each CPU; or empty */
};

/*
 * One place for each thread on each CPU, thread by thread. They point into the maps. The
 * aggregation says which of a CPU's caches is meant.
 */
void places_of_cells(const struct header *header, const struct counted_maps *maps,
		     enum aggregation aggregation, place_list *cells);
/* The distinct places that hold the cells, in order, and for each cell the index of its own. */
struct error *places_of_sums(const place_list *cells, enum aggregation aggregation,
			     place_list *sums, uint32_t *sum_of_cell);
