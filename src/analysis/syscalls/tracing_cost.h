/* How much of the calls' time went to taking their own stacks. All zeros is an empty one. */
#pragma once

#include "base/common.h"
#include "base/reporter.h"

struct tracing_cost {
	uint64_t total;		  /* of every call that has a length */
	uint64_t calls, shortest; /* of those whose stack was taken after their start was read */
};

static inline void tracing_cost_add(struct tracing_cost *cost, uint64_t length, bool holds_stack)
{
	cost->total += length;
	if (holds_stack)
		cost->shortest = cost->calls++ ? MIN(cost->shortest, length) : length;
}

static inline void tracing_cost_merge(struct tracing_cost *cost, const struct tracing_cost *more)
{
	if (more->calls)
		cost->shortest = cost->calls ? MIN(cost->shortest, more->shortest) : more->shortest;
	cost->calls += more->calls;
	cost->total += more->total;
}

/* Warns if it is a large part of the total. */
void tracing_cost_report(const struct tracing_cost *cost, const struct reporter *reporter);
