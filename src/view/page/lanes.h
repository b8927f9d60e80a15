/* The timeline's rows: when each thread ran, waited and was in a system call. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "view/page/slices.h"

enum {
	TRACK_SYSCALL = STATE_COUNT, /* the tracks before it are the thread's states */
	TRACK_COUNT,
};

struct lane {
	const struct thread *thread; /* NULL if nothing was seen of it */
	struct series *tracks[TRACK_COUNT];
	double share;	 /* the most that it has of any profile */
	uint32_t number; /* on the page */
};

/* All zeros is an empty one. */
struct lanes {
	struct span_sink stretches;
	struct slicer *slicer;
	VEC(struct lane) by_thread;
	VEC(struct lane *) shown;
};

/* Returns the consumer that follows the threads' states, or NULL if the recording has none. */
struct consumer *lanes_open(struct lanes *lanes, struct session *session, struct slicer *slicer);
void lanes_free(struct lanes *lanes);

/* Valid until the next call. */
struct lane *lane_of(struct lanes *lanes, const struct thread *thread);
void lanes_add(struct lanes *lanes, unsigned track, const struct span *span);
/* Once the shares are set. If there are too many lanes, the lightest get the same number. */
void lanes_number(struct lanes *lanes);
void out_timeline(struct outbuf *out, const struct lanes *lanes);
