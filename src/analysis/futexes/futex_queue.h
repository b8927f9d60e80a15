/*
 * The sleepers and wakes of one futex, and which wake ended which sleep. A recorded wake-up says
 * so. Without one, a wake ended as many sleeps as it returns, among those that overlap it; where
 * several wakes could have ended a sleep, it is given only what they have in common. The kernel's
 * order of waking is never assumed. Moments are places in the stream of records, so none are equal.
 */
#pragma once

#include "base/vec.h"
#include "model/sample.h"

/* Each is NULL if it is unknown. */
struct futex_releaser {
	const struct thread *thread;
	const char *comm;
	const struct stack *stack;
};

/* A member of a larger struct. */
struct futex_sleep {
	uint64_t start, end;
	bool is_handed_over; /* it inherits priority, so its releaser is the last one */
	struct futex_releaser releaser;
	struct futex_sleep *previous, *next; /* in its queue; both NULL for one that is alone */
	bool is_queued;
};

/* All zeros is an empty one. */
struct futex_queue {
	struct futex_sleep *first, *last;   /* by start; until each has its releaser */
	VEC(struct futex_sleep *) returned; /* those of them that await a wake's result, by end */
	VEC(struct futex_wake) wakes; /* that are open, or whose sleeps have not all returned */
	uint64_t busy_since;
};

void futex_queue_add(struct futex_queue *queue, struct futex_sleep *sleep);
/* It was not woken, or is known to have been by its `releaser`. Takes one that is not queued. */
void futex_queue_remove(struct futex_queue *queue, struct futex_sleep *sleep);
/* It was woken, and has its `end`. */
void futex_queue_return(struct futex_queue *queue, struct futex_sleep *sleep);

/* A thread has one wake open at most. */
void futex_queue_begin_wake(struct futex_queue *queue, const struct thread *thread, uint64_t now);
/* `woken` leaves out the sleeps that were removed for it. */
void futex_queue_end_wake(struct futex_queue *queue, const struct thread *thread,
			  struct futex_releaser releaser, uint64_t woken, uint64_t now);

/*
 * Takes out the next returned sleep whose releaser can be told by now; or NULL. `doubted` is the
 * last moment at which a sleep or a wake may have gone unseen.
 */
struct futex_sleep *futex_queue_settle(struct futex_queue *queue, uint64_t doubted);
void futex_queue_free(struct futex_queue *queue);
