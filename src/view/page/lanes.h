/* The timeline's rows: when each thread ran, waited and was in a system call. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "model/process_tree.h"
#include "view/page/path_steps.h"
#include "view/page/slices.h"

enum {
	TRACK_SYSCALL = STATE_COUNT, /* the tracks before it are the thread's states */
	TRACK_COUNT,
};

enum {
	MOST_HEAVY_LANES = 200,
	MOST_LANES = 1000, /* with the light processes of a build */
};

struct lane {
	const struct thread *thread; /* NULL if nothing was seen of it */
	struct series *tracks[TRACK_COUNT];
	double share;	 /* the most that it has of any profile */
	uint32_t number; /* on the page */
	bool is_on_path;
};

/* All zeros is an empty one. */
struct lanes {
	struct span_sink stretches;
	struct slicer *slicer;
	VEC(struct lane) by_thread;
	struct path_pieces path;
	/* Once they are numbered: */
	VEC(struct lane *) shown;
	size_t own_count; /* of those that have a lane to themselves; the others share the next */
	struct process_tree processes;
	struct path_steps steps;
	bool shows_arguments;
};

/* Returns the consumer that follows the threads' states, or NULL if the recording has none. */
struct consumer *lanes_open(struct lanes *lanes, struct session *session, struct slicer *slicer);
/* Then the critical path's, or NULL. If the page's `weight` is a path, it says where that ends. */
struct consumer *lanes_open_path(struct lanes *lanes, struct session *session, const char *weight);
void lanes_free(struct lanes *lanes);

/* Valid until the next call. */
struct lane *lane_of(struct lanes *lanes, const struct thread *thread);
void lanes_add(struct lanes *lanes, unsigned track, const struct span *span);
/* Once the shares are set. If there are too many lanes, the lightest get the same number. */
void lanes_number(struct lanes *lanes);

static inline uint32_t lane_number(const struct lanes *lanes, const struct thread *thread)
{
	return lanes->by_thread.items[thread->index].number;
}

void out_timeline(struct outbuf *out, const struct lanes *lanes);
