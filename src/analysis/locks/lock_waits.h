/*
 * One stream of waits for locks, the kernel's and user programs'. Each kind has a source, which
 * pairs its own events and registers itself here. A wait is yielded once, after it ends, and only
 * if it is known to have gone on from `start` to `end`. The others are counted apart.
 */
#pragma once

#include "analysis/span.h"
#include "base/registry.h"
#include "model/consumer.h"

enum {
	LOCK_PATH_DEPTH = 8
};

enum lock_space {
	LOCK_IN_KERNEL,
	LOCK_IN_PROGRAM,
	LOCK_SPACE_COUNT,
};

/* The type of a futex that may be no lock at all. */
#define UNKNOWN_FUTEX_TYPE "futex:unknown"

/* The innermost frames of a kernel's wait. Waits with the same addresses there share one. */
struct lock_path {
	uint64_t identity; /* a hash of the addresses that lie outside the lock's own code */
	unsigned depth;
	struct call calls[]; /* leaf first; a program's have a frame only with `wants_stacks` */
};

/* Valid during the callback. What it points to lasts as long as the session; text is interned. */
struct lock_wait {
	enum lock_space space;
	uint64_t address;
	int32_t pid;	  /* whose address it is; 0 for the kernel's, or if processes share it */
	const char *name; /* the variable that holds the lock; NULL if unknown */
	const char *type; /* "spinlock", "rwsem:W", "futex:mutex" */

	const struct thread *thread;
	const char *comm;
	int32_t cpu;
	uint64_t start, end;
	/* How much of that time went to other waits, which came first, or lay between attempts. */
	uint64_t nested;
	bool stays_on_cpu;
	bool start_unobserved, end_unobserved; /* only of a program's, which may be a deadlock */

	/* With `wants_stacks`, from `caller` outwards or from further in; otherwise may be NULL. */
	const struct stack *stack;
	const struct frame *caller;   /* the first outside the lock's own code; NULL if unknown */
	const char *caller_name;      /* "pipe_write+0x4f"; NULL if unknown */
	const struct lock_path *path; /* NULL for a program's lock */

	const struct thread *releaser; /* whose release ended the wait; NULL if unknown */
	const char *releaser_comm;
	const struct stack *releaser_stack; /* with `wants_stacks`; NULL if unknown */
	const char *releaser_caller_name;   /* as `caller_name`; or why there is none */

	uint64_t identity; /* of a program's lock, in any process; 0 for the kernel's */
	/* A program's wait comes in parts, one after the other, if several releases woke it. */
	uint64_t whole_length; /* or 0 */
	bool is_later_part;
};

/* The wait as a span with no labels, whose `source` it is. */
static inline struct span lock_wait_span(const struct lock_wait *wait)
{
	return (struct span){ .thread = wait->thread,
			      .comm = wait->comm,
			      .frame = wait->caller,
			      .stack = wait->stack,
			      .source = wait,
			      .start = wait->start,
			      .end = wait->end,
			      .weight = wait->end - wait->start - wait->nested,
			      .whole_length = wait->whole_length,
			      .cpu = wait->cpu,
			      .start_unobserved = wait->start_unobserved,
			      .end_unobserved = wait->end_unobserved };
}

/* Why a wait has no length. */
enum unpaired_wait {
	WAIT_WITHOUT_START,
	WAIT_WITHOUT_END,
	WAIT_ACROSS_LOSS, /* or across a pause */
	UNPAIRED_WAIT_COUNT,
};

/* A member of a larger struct, which outlives the consumer. */
struct lock_sink {
	bool wants_stacks;
	/* What it can do without, which saves time: */
	bool ignores[LOCK_SPACE_COUNT], ignores_names, ignores_callers;
	unsigned skipped_frames; /* of a kernel's stack, before the search for the caller begins */
	unsigned path_depth;	 /* where that search ends; 0 for LOCK_PATH_DEPTH */

	/* NULL to take all. A wait that it turns down is no part of another's `nested`. */
	bool (*admits)(struct lock_sink *self, const struct lock_wait *wait);
	/* One at a time, in the same order for any number of jobs. `resolver` is the caller's. */
	void (*add)(struct lock_sink *self, const struct lock_wait *wait,
		    struct resolver *resolver);
	/* Sources add to these, by the time that they finish. */
	uint64_t unpaired[UNPAIRED_WAIT_COUNT];
	/* With the consumer; or NULL. */
	void (*free)(struct lock_sink *self);
};

struct lock_source {
	enum lock_space space;
	bool (*is_recorded)(const struct header *header);
	/* The consumer has ORDER_TOTAL. It is freed with consumer_free(), before the sink. */
	struct consumer *(*open)(struct session *session, struct lock_sink *sink);
};

DECLARE_REGISTRY(dwell_lock_sources, struct lock_source);

/* NULL if some source is recorded; else an error with the commands that record them. */
struct error *lock_waits_check(const struct header *header);
bool lock_waits_are_recorded(const struct header *header, enum lock_space space);
/* Runs every source that is recorded, and warns of the waits that are unpaired. */
struct consumer *lock_waits_open(struct session *session, struct lock_sink *sink);
/*
 * For a source, with the sink that it was given. The kernel tells of a loss only once it is over,
 * and a thread may meanwhile have ended one wait and begun another on that CPU. This takes back
 * the kernel's latest waits that ended after `since` and may have moved.
 */
void lock_waits_doubt(struct lock_sink *sink, uint64_t since);

/* "pipe_write+0x4f", or the bare address; interned. */
const char *lock_call_name(struct strpool *strings, struct call call);
