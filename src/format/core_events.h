/*
 * The events that a processor's cores count. A hybrid or big.LITTLE machine has a PMU for each kind
 * of core, so its recordings hold one such event once for each kind.
 */
#pragma once

#include "format/header.h"

/* Whether it counts a core's cycles, whatever its PMU and however it is spelled. */
bool event_counts_cycles(const struct header *header, const struct event *event);
/* Whether the two are one event on two kinds of core. */
bool events_differ_only_in_core(const struct header *header, const struct event *a,
				const struct event *b);

/* A recording's events, with those that differ only in their kind of core made one. */
struct joined_events {
	const struct event **items;
	size_t count;
	uint32_t *places; /* in `items`, by the index of a recorded event */
};

/*
 * A joined event is a copy of its first part, named without the PMU. None is joined if `chosen`, an
 * event's name or NULL, asks for one kind of core. All of the result lives in `arena`.
 */
struct joined_events events_join_cores(const struct header *header, const char *chosen,
				       struct arena *arena);
