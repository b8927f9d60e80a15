/*
 * What a futex wait is for. The stack decides where it names a library that is known, and otherwise
 * the operation and the value do. What neither shows is USE_UNKNOWN, never a lock or its absence.
 */
#pragma once

#include "analysis/causes/call_clues.h"
#include "analysis/causes/lock_names.h"
#include "analysis/causes/stack_clues.h"

enum futex_use {
	USE_UNKNOWN,
	USE_NO_LOCK, /* a condition, a semaphore, a barrier, a join or a parked worker */
	USE_MUTEX,
	USE_RWLOCK,
	USE_MONITOR, /* the JVM's */
	USE_GIL,     /* CPython's */
	FUTEX_USE_COUNT,
};

struct futex_verdict {
	enum futex_use use;
	/* For a lock whose waiters each sleep on a word of their own, so that it has no address. */
	const char *nameless;
	uint8_t word_offset;	    /* in the lock */
	bool has_word_pair;	    /* as glibc's rwlock */
	bool always_wakes_on_leave; /* whoever had to wait makes a futex call to release it */
};

/* What the earlier calls on one word have shown. */
struct futex_history {
	struct lock_place place;
	struct futex_verdict verdict;
	const struct stack *waker; /* the latest that was recorded; or NULL */
	bool is_named_by_stack;
	bool is_counter; /* it has held values that no lock of glibc's does */
};

/* The function that took or released a lock. */
struct lock_caller {
	const struct frame *frame;
	const char *name;
};

/* All zeros but for the session of `clues` is an empty one. */
struct futex_uses {
	struct stack_clues clues;
	VEC(struct futex_stack_facts) stacks; /* by the stack's index */
	VEC(uint8_t) frames;		      /* by the frame's index: 1 + its rule's place, or 0 */
};

/* What the call's process shows. */
struct futex_setting {
	bool has_glibc;
	bool awaits_sibling; /* the value is the tid of another of its threads */
};

/* Of a call that waits. `stack` is the user's, or NULL. */
struct futex_verdict futex_judge(struct futex_uses *uses, const uint64_t *arguments,
				 const struct stack *stack, struct futex_setting setting,
				 struct futex_history *history);
/* All zeros for a NULL stack. */
struct lock_caller futex_caller(struct futex_uses *uses, const struct stack *stack);
void futex_uses_free(struct futex_uses *uses);
