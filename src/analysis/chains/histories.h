/*
 * Keeps what every thread did, for the analyses that look back. A thread's history covers all time
 * with no gap: it is a row of stretches of 14 bytes, each naming an interned activity.
 */
#pragma once

#include "analysis/schedule/schedule.h"

enum activity_kind {
	ACTIVITY_OBSERVED,
	ACTIVITY_UNOBSERVED,
	ACTIVITY_UNBORN, /* its `waker` is the thread that creates it, if that is known */
	ACTIVITY_EXITED,
};

/* All that stretches can have in common. What does not apply is zero. */
struct activity {
	enum activity_kind kind;
	enum thread_state state;
	const char *comm, *state_name;
	const char *arguments; /* of its process, or NULL */
	const struct stack *stack;
	struct wait_reason reason;
	const char *waker_name;
	const struct thread *waker; /* if set, the time is that thread's to account for */
	bool start_unobserved, end_unobserved;
	uint32_t index;
};

struct kept_stretch {
	uint64_t start; /* it ends where the next one starts */
	uint32_t activity;
	int16_t cpu;
} __attribute__((packed));

typedef VEC(struct kept_stretch) kept_stretches;

struct thread_history {
	const struct thread *thread; /* NULL if nothing is known of it */
	/* In time order. The first starts at 0; the last is only there to start at NO_TIME. */
	kept_stretches stretches;
	uint64_t start, end;		     /* of what was observed */
	uint64_t first_exec;		     /* or 0 */
	uint64_t exit_time;		     /* or 0 */
	bool was_forked;		     /* during the recording */
	const struct thread_history *killer; /* whose exit ended it; see group_exits.h */
};

struct histories {
	struct session *session;
	VEC(struct thread_history) threads; /* by the thread's index */
	VEC(const struct activity *) activities;
	uint64_t start, end; /* of what was observed */
};

/* A member of a larger struct. */
struct history_sink {
	/* After the last batch. With `lack`, which it then owns, there are no histories to use. */
	void (*finish)(struct history_sink *self, const struct histories *histories,
		       struct error *lack);
	/* With the consumer; or NULL. */
	void (*free)(struct history_sink *self);
	struct history_sink *next; /* the analysis's own */
};

/* Once schedule_check_switches() has passed. The consumer is shared: see analysis/shared.h. */
struct consumer *histories_open(struct session *session, struct history_sink *sink);
/* After a pass that kept histories: finishes the sink that has been opened since. */
void histories_serve_latecomer(struct session *session);

/* The place of the stretch that holds `time`. It is quickest with a `hint` near that. */
size_t history_find(const struct thread_history *history, uint64_t time, size_t hint);

static inline const struct activity *activity_of(const struct histories *histories,
						 const struct kept_stretch *stretch)
{
	return histories->activities.items[stretch->activity];
}

static inline const struct thread_history *history_of(const struct histories *histories,
						      const struct thread *thread)
{
	return &histories->threads.items[thread->index];
}

/* `stretch` is declared here and points at each in turn. Its end is `stretch[1].start`. */
#define history_each(stretch, history)                                                             \
	for (const struct kept_stretch *stretch = (history)->stretches.items;                      \
	     stretch && stretch->start != NO_TIME; stretch++)
