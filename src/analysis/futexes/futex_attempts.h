/*
 * One attempt to take a program's lock, however many futex calls it made. It weighs those calls,
 * and not the time between them. Once it is closed and each of its sleeps has its releaser, it is
 * yielded as one lock wait, or in parts if they had different releasers.
 */
#pragma once

#include "analysis/futexes/futex_queue.h"
#include "analysis/futexes/futex_uses.h"
#include "analysis/locks/lock_waits.h"

/* What ended a part, if no known release did. */
enum futex_ending {
	FUTEX_WAS_WOKEN,
	FUTEX_NEVER_SLEPT,
	FUTEX_TIMED_OUT,
	FUTEX_INTERRUPTED,
	FUTEX_STILL_WAITING,
	FUTEX_ENDING_COUNT,
};

/* The calls up to and including one that was woken, or else the last. */
struct futex_part {
	uint64_t start, end, length;
	enum futex_ending ending;
	struct futex_releaser releaser;
};

struct futex_attempt {
	struct lock_wait wait; /* what its parts have in common */
	VEC(struct futex_part) parts;
	enum futex_retry {
		RETRY_NONE,
		RETRY_UNLESS_IT_WAKES, /* it may have the lock, and then will make a wake */
		RETRY_SURELY,
	} retry;
	size_t unsettled;
	bool is_closed;
};

/* Whether `next`, of the same thread and with no call added yet, goes on with it. */
bool futex_attempt_continues(const struct futex_attempt *attempt, const struct futex_attempt *next);
/* The call has a length, and waited from `start`. Returns whether it was woken, and so is a part.
 */
bool futex_attempt_add(struct futex_attempt *attempt, const struct syscall_call *call,
		       uint64_t start, const struct futex_verdict *verdict);
/* `endings` are the interned futex_ending_name()s. */
void futex_attempt_yield(struct futex_attempt *attempt, struct futex_uses *uses,
			 const char *const *endings, struct lock_sink *sink,
			 struct resolver *resolver);
/* As it stands in the place of a releasing function. */
const char *futex_ending_name(enum futex_ending ending);
void futex_attempt_free(struct futex_attempt *attempt);
