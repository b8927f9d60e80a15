/*
 * Follows one wait at a time: to the thread that ended it and that thread's stack at the wake-up,
 * and on to what that thread had waited for. Ask after the pass. No filter applies.
 */
#pragma once

#include "analysis/chains/histories.h"

/* One stretch off the CPU. All zeros is none. */
struct trail_wait {
	const struct thread *thread;
	const struct kept_stretch *stretch;
	const struct activity *activity; /* its name, state, reason, stack and waker's name */
	uint64_t start, end;
};

/* What ended a wait. It happened at the wait's end. */
struct trail_waker {
	const struct thread *thread; /* NULL unless the wait's time is a thread's to account for */
	const struct stack *stack;   /* NULL if none was recorded, as for an exit */
	bool has_exited;	     /* by then */
	/* How it spent the time of the wait. The rest was not observed, or before it began. */
	uint64_t running, runnable, asleep;
	/* Its sleep that covers most of the wait, and its last one, unless that is long ago; or
	 * none. */
	struct trail_wait longest, last;
};

typedef VEC(struct recorded_wakeup) recorded_wakeups;

/* All zeros is an empty one. */
struct wait_trails {
	const struct histories *histories; /* NULL until the pass ends, or if it gave none */
	struct history_sink history_sink;
	struct schedule_sink schedule_sink;
	VEC(recorded_wakeups) wakeups; /* by the woken thread */
};

/*
 * Returns the consumer to run, or NULL if the recording has no context switches. The answers last
 * as long as that consumer; free it before the trails.
 */
struct consumer *wait_trails_open(struct wait_trails *self, struct session *session);
void wait_trails_free(struct wait_trails *self);

/* NULL if nothing is known of the thread's states. */
const struct thread_history *trail_history_of(const struct wait_trails *self,
					      const struct thread *thread);
/* The wait that is this stretch of the thread's history; none if the stretch is no wait. */
struct trail_wait trail_wait_of(const struct wait_trails *self, const struct thread *thread,
				const struct kept_stretch *stretch);
/* The wait that the thread was in at `time`; or none. */
struct trail_wait trail_wait_at(const struct wait_trails *self, const struct thread *thread,
				uint64_t time);
/* With no labels. */
struct span trail_wait_span(const struct trail_wait *wait);
/* It takes time in proportion to the waker's stretches during the wait. */
struct trail_waker trail_waker_of(const struct wait_trails *self, const struct trail_wait *wait);
