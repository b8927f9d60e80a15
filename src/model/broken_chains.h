/*
 * Tells a chain that the kernel walked through code with no frame pointers. It then takes data for
 * a frame, so the first caller is missing or is not code. Later frames say little, since even a
 * sound chain ends that way, in the C library's start-up code.
 */
#pragma once

#include "model/resolver.h"

struct chain_counts {
	uint64_t judged, broken;
};

/* Counts a chain that gave no caller, unless it is no matter. */
void chain_counts_add_lone(struct chain_counts *counts, const struct frame *leaf);

/* `calls` are the user's frames of a chain that had room for more; there is at least one. */
ALWAYS_INLINE void chain_counts_add(struct chain_counts *counts, const struct call *calls,
				    size_t count)
{
	if (likely(count > 1 && calls[1].map &&
		   calls[1].map->binary->identity.kind != BINARY_OTHER))
		counts->judged++;
	else
		chain_counts_add_lone(counts, calls[0].frame);
}

/* Whether so many are broken that the stacks are of little use. */
bool chain_counts_are_bad(const struct chain_counts *counts);
