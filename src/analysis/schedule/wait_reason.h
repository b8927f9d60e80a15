/* What a thread's time went to. */
#pragma once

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

/* Its strings are interned, and NULL where the recording does not tell. */
struct wait_reason {
	enum time_cause cause;
	const char *syscall;
	const char *object; /* a file, a peer, a pipe or a lock */
};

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
