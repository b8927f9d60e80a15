/*
 * The section of `lock contention` for programs' locks: each lock, the stacks that waited for it
 * and those that released it. Both lists add up to the lock's total. Futexes that may be no locks
 * come after all that are.
 */
#pragma once

#include "analysis/locks/lock_waits.h"
#include "view/lock/contention_rows.h"

/* All zeros is an empty one. */
struct user_locks {
	struct hashset by_identity, by_stack;
	struct intmap codes; /* by stack */
	VEC(struct user_lock *) all;
	struct arena arena;
};

/* Of LOCK_IN_PROGRAM. `length` is as much of it as counts. */
void user_locks_add(struct user_locks *locks, const struct lock_wait *wait, uint64_t length);
/* Nothing if none was added. After the last wait. */
void user_locks_print(struct user_locks *locks, const struct contention_layout *layout,
		      struct outbuf *out);
void user_locks_free(struct user_locks *locks);
