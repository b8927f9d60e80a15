/*
 * Whether a program was stuck when its recording ended, and on what. A blocked thread waits for one
 * other at most, so following them ends at a thread that may yet go on, at one that is gone, or in
 * a cycle. Only the last two are a deadlock, and only by waits that have no time limit. A holder is
 * one that the recorder read (format/lock_record.h), and is never guessed.
 */
#pragma once

#include "analysis/schedule/schedule.h"
#include "format/lock_record.h"

enum hang_verdict {
	HANG_NONE,
	HANG_HELD, /* a thread had long waited for a mutex, while others worked */
	/* For long, only timers woke any thread. An idle server is like that, and so is a hang. */
	HANG_STILL,
	HANG_DEADLOCK, /* other threads may have gone on */
};

struct blocked_thread {
	const struct thread *thread;
	const char *comm;
	const struct stack *stack;
	struct wait_reason reason;
	uint64_t start, end;
	bool start_unobserved;
	bool was_killed; /* which ended the wait */

	struct awaited awaited;		  /* all zeros unless it is for a mutex or a thread */
	const struct thread *holder;	  /* NULL if the recording has no such thread */
	const struct stack *holder_stack; /* where that was last seen; or NULL */
	struct blocked_thread *blocker;	  /* the holder, if that was blocked all the while */
	unsigned deadlock;		  /* from 1: the one that it is in, or else 0 */
	bool is_behind_deadlock;
	bool is_shown; /* it is part of the hang, and did not just happen to wait at the end */
};

struct hang {
	enum hang_verdict verdict;
	/* The last wait of each thread, in the order that those appeared. */
	VEC(struct blocked_thread) blocked;
	/* The first thread of each. By `blocker` it comes round, or else its holder is gone. */
	VEC(const struct blocked_thread *) deadlocks;
	size_t other_threads; /* that were alive at the end */
	uint64_t length;      /* of the stillness, the first deadlock, or the longest wait */
	bool start_unobserved;
};

/* Goes once round the deadlock that `first` is the first of, and then gives NULL. */
static inline const struct blocked_thread *deadlock_next(const struct blocked_thread *first,
							 const struct blocked_thread *wait)
{
	return wait->blocker == first ? NULL : wait->blocker;
}

enum {
	HANG_CONSUMERS = 2
};

struct hang_finder;

/*
 * Once schedule_check_switches() has passed. Run the consumers in the pass, with any others. They
 * are the finder's to free.
 */
struct hang_finder *hang_finder_open(struct session *session,
				     struct consumer *consumers[HANG_CONSUMERS]);
/* Once, after the pass. It lasts as long as the finder. */
const struct hang *hang_find(struct hang_finder *finder);
/* After the other consumers, which may share its own, and before the session. Takes NULL. */
void hang_finder_free(struct hang_finder *finder);
