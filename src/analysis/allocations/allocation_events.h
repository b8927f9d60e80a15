/* The allocators' tracepoints, and where each keeps its fields. */
#pragma once

#include "analysis/allocations/allocations.h"

enum allocation_side {
	NOT_AN_ALLOCATION,
	SIDE_ALLOCATE,
	SIDE_FREE,
};

struct allocation_tracepoint {
	const char *name;
	enum allocator allocator;
	const char *freed_by; /* NULL if it is itself a free */
	bool is_optional;     /* Linux 6.1 folded the _node events into the others */
};

/* Ended by one with no name. */
extern const struct allocation_tracepoint allocation_tracepoints[];

struct allocation_event {
	enum allocation_side side;
	enum allocator allocator;
	bool has_free; /* the event that would end its allocations is in the recording */
	bool has_frame_numbers;
	uint64_t nothing;    /* the pointer of an allocation that failed */
	uint32_t least_size; /* of a payload that holds all of these fields */
	/* Each but the first may be NULL. */
	const struct tp_field *pointer, *call_site, *requested, *bytes, *gfp_flags, *node, *cache,
		*order, *migrate_type;
};

struct allocation_event allocation_event_of(const struct header *header, const struct event *event);
