/* What the two weights that follow wakers share: their labels, and a span for an activity. */
#pragma once

#include "analysis/chains/histories.h"

/* Both weights have the first four, which tell of the stretch that a chain ends in. */
enum chain_label {
	CHAIN_STATE,
	CHAIN_CAUSE,
	CHAIN_SYSCALL,
	CHAIN_WAITED_ON,
	CHAIN_WAKER,
	CHAIN_WAKER_THREAD,
	CHAIN_WAKER_ARGUMENTS,
	CHAIN_FIRST_WAITED_ON,
	CHAIN_LABEL_COUNT,
	PATH_LABEL_COUNT = CHAIN_WAKER,
};

extern const struct label chain_labels[CHAIN_LABEL_COUNT];

/* Leaf frames that say why a chain goes no further. */
#define WAKER_UNOBSERVED_NAME "[waker not observed]"
#define NOT_WOKEN_NAME "[not woken]"
#define UNOBSERVED_NAME "[not observed]"
#define EXITING_NAME "[exiting]"

struct chain_spans {
	const struct histories *histories;
	struct span_sink *sink;
	struct resolver *resolver;
	const char *cause_names[CAUSE_COUNT], *unknown_waker;
	const struct stack **leaves; /* by activity; each NULL until it is asked for */
	size_t *hints;		     /* by thread, for history_find() */
};

void chain_spans_init(struct chain_spans *self, const struct histories *histories,
		      struct span_sink *sink);
void chain_spans_free(struct chain_spans *self);

const struct stack *chain_spans_new_leaf(struct chain_spans *self, const struct activity *activity);

/* The stack of a chain that ends in this activity, from where it reaches that thread. */
static inline const struct stack *chain_spans_leaf(struct chain_spans *self,
						   const struct activity *activity)
{
	return self->leaves[activity->index] ?: chain_spans_new_leaf(self, activity);
}

/* Gives the span what comes from the activity that it ends in. */
static inline void chain_spans_describe(struct chain_spans *self, struct span *span,
					const struct activity *activity, const struct stack *stack)
{
	span->frame = self->sink->need >= NEED_FRAME ? stack->frames[0] : NULL;
	span->stack = self->sink->need == NEED_STACK ? stack : NULL;
	span->labels[CHAIN_STATE].text = activity->state_name;
	span->labels[CHAIN_CAUSE].text = self->cause_names[activity->reason.cause];
	span->labels[CHAIN_SYSCALL].text = activity->reason.syscall;
	span->labels[CHAIN_WAITED_ON].text = activity->reason.object;
}

/* A chain that ends in such a wait is whole, though no waker was seen. */
static inline bool needs_no_waker(const struct activity *activity)
{
	enum time_cause cause = activity->reason.cause;

	return cause == CAUSE_TIMER || cause == CAUSE_DISK || cause == CAUSE_PAGE_FAULT;
}

/* The stretch of the thread that holds this time. */
static inline const struct kept_stretch *
chain_spans_find(struct chain_spans *self, const struct thread *thread, uint64_t time)
{
	const struct thread_history *history = history_of(self->histories, thread);
	size_t *hint = &self->hints[thread->index];

	*hint = history_find(history, time, *hint);
	return &history->stretches.items[*hint];
}

/*
 * Whether a walk that came through a wait that ended at `limit` goes on to this stretch's waker.
 * A waker runs at that time, so its own waits end sooner; where they seem not to, the clocks
 * disagree or the file is damaged, and following them might never end.
 */
static inline bool chain_goes_on(const struct activity *activity,
				 const struct kept_stretch *stretch, uint64_t limit)
{
	return activity->waker && stretch[1].start < limit;
}
