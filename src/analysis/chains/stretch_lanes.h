/*
 * Puts a thread's stretches in order without sorting. They come as a few interleaved sequences,
 * each in order, since running time waits for its sample and a sleep for a reading. Each sequence
 * finds a lane of its own, which is merged into the whole before it grows long.
 */
#pragma once

#include "analysis/chains/histories.h"

/* All zeros is an empty one. */
typedef VEC(kept_stretches) stretch_lanes;

void lanes_add_late(stretch_lanes *lanes, kept_stretches *whole, struct kept_stretch stretch);

static inline void lanes_add(stretch_lanes *lanes, kept_stretches *whole,
			     struct kept_stretch stretch)
{
	if (!whole->count || vec_last(whole).start <= stretch.start)
		vec_push(whole, stretch);
	else
		lanes_add_late(lanes, whole, stretch);
}

/* Merges what is left, and frees the lanes. */
void lanes_finish(stretch_lanes *lanes, kept_stretches *whole);
