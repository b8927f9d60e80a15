/*
 * What the name of one function or system call says of a sleep. These are tables and nothing else:
 * wait_reasons.c weighs the clues against each other.
 */
#pragma once

#include "analysis/schedule/wait_reason.h"
#include "model/frame.h"

enum clue {
	CLUE_NONE,
	CLUE_PLUMBING, /* sleeps of every kind pass through it */
	CLUE_OTHER,    /* for no I/O, and for nothing that has a cause of its own */
	CLUE_FUTEX,    /* for a lock, a thread's end or a time-out */
	CLUE_POLL,     /* for any of several descriptors, a signal or a time-out */
	CLUE_TIMER,
	CLUE_DISK,
	CLUE_NETWORK,
	CLUE_PIPE,
	CLUE_LOCK,
	CLUE_CHILD,
	CLUE_PAGE_FAULT,
};

/* A kernel function in a sleeper's stack. `is_nearest`: only plumbing lies towards the leaf. */
enum clue clue_of_sleeping_in(const struct frame *frame, bool is_nearest);
/* A kernel function in a waker's stack. CLUE_OTHER: its callers have no part in the wake-up. */
enum clue clue_of_waking_in(const struct frame *frame);
enum clue clue_of_syscall(const char *name);
/* A descriptor, as the system-call analysis names it; or NULL. */
enum clue clue_of_file(const char *name);

struct library_clue {
	enum clue clue;
	enum futex_kind futex_kind;
	bool never_times_out;
};

/* A function of the C library. */
struct library_clue clue_of_library_function(const char *name);

/* The patterns are as for fnmatch(), with a space between them. */
bool name_matches_any(const char *patterns, const char *name);
