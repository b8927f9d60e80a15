/* What a thread's time went to. */
#pragma once

#include "base/common.h"

enum time_cause {
	CAUSE_UNKNOWN,
	CAUSE_CPU,
	CAUSE_RUN_QUEUE,
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_PIPE,
	CAUSE_LOCK,
	CAUSE_CHILD,
	CAUSE_PAGE_FAULT,
	CAUSE_COUNT,
};

/* What a futex was used as. */
enum futex_kind {
	FUTEX_KIND_NONE,  /* the wait is not known to be on a futex */
	FUTEX_KIND_OTHER, /* it is, and nothing shows what for */
	FUTEX_KIND_MUTEX,
	FUTEX_KIND_RWLOCK,
	FUTEX_KIND_CONDITION,
	FUTEX_KIND_SEMAPHORE,
	FUTEX_KIND_BARRIER,
	FUTEX_KIND_JOIN,
};

/* What the system call did after the sleep. */
enum wait_ending {
	ENDING_UNKNOWN, /* it was not recorded, has not returned, or slept again */
	ENDING_RETURNED,
	ENDING_TIMED_OUT,
	ENDING_INTERRUPTED, /* by a signal */
};

/* What the recording does not tell is zero. Its strings are interned. */
struct wait_reason {
	enum time_cause cause;
	enum futex_kind futex_kind : 8;
	enum wait_ending ending : 8;
	bool has_time_limit; /* by the arguments of a futex or a poll */
	bool is_poll;	     /* in poll, select or epoll_wait */
	const char *syscall;
	const char *object;	/* a file, a peer, a pipe or a lock */
	uint64_t futex_address; /* of the word, which for a mutex is the mutex's own */
	int32_t awaited_task;	/* the child that wait4 or waitid reported, or a join's thread */
};

static inline bool wait_reasons_equal(const struct wait_reason *a, const struct wait_reason *b)
{
	return a->cause == b->cause && a->syscall == b->syscall && a->object == b->object &&
	       a->futex_kind == b->futex_kind && a->ending == b->ending &&
	       a->has_time_limit == b->has_time_limit && a->is_poll == b->is_poll &&
	       a->futex_address == b->futex_address && a->awaited_task == b->awaited_task;
}

static inline const char *cause_name(enum time_cause cause)
{
	static const char *const names[CAUSE_COUNT] = {
		[CAUSE_UNKNOWN] = "unknown",
		[CAUSE_CPU] = "CPU",
		[CAUSE_RUN_QUEUE] = "waiting for a CPU",
		[CAUSE_TIMER] = "timer",
		[CAUSE_DISK] = "disk",
		[CAUSE_NETWORK] = "network",
		[CAUSE_PIPE] = "pipe",
		[CAUSE_LOCK] = "lock",
		[CAUSE_CHILD] = "child",
		[CAUSE_PAGE_FAULT] = "page fault",
	};

	return names[cause];
}
