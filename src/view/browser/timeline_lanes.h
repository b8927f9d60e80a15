/* The timeline's rows: a tree of processes and their threads. */
#pragma once

#include "view/browser/follow.h"
#include "view/why/actors.h"

struct timeline_lane {
	const struct thread *thread;
	const char *name; /* unescaped; NULL until it is asked for */
	uint32_t depth;
	bool is_marks; /* it points at the marked time of the thread, whose lane is above */
};

/* All zeros is an empty one. It must not move once it is filled. */
struct timeline_lanes {
	struct timeline_lane *items;
	size_t count, capacity;
	VEC(int) by_thread;
	size_t hidden_count;
	struct why_cast cast;
	struct arena arena;
};

/* `marked` may be NULL. It and the threads of the critical path are never hidden. */
void timeline_lanes_fill(struct timeline_lanes *lanes, const struct follower *follower,
			 const struct thread *marked, bool hides_idle);
/* Leaves it empty. */
void timeline_lanes_free(struct timeline_lanes *lanes);

/* The place of a thread's lane; 0 if it has none. */
int timeline_lane_of(const struct timeline_lanes *lanes, const struct thread *thread);
/* A process goes by its arguments where those tell it from others, as in "cc1 parser.c". */
const char *timeline_lane_name(struct timeline_lanes *lanes, int place);
