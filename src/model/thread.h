/* A thread, from its first record to its exit. A reused tid is a new thread. */
#pragma once

#include "base/common.h"

/* Lives as long as the session. */
struct thread {
	int32_t pid, tid;
	uint32_t index;		/* from 0, in order of appearance: for tables of per-thread state */
	uint32_t process_index; /* likewise; shared by the threads of a process, kept over exec */
	const struct argument_history *arguments; /* its process's; see model/arguments.h */

	/* These change as reading runs ahead of the consumers: look only after the last batch. */
	const char *last_comm;
	uint64_t fork_time, exit_time; /* NO_TIME if not seen */
};

/* Whether they are two threads of one process. `other` may be NULL. */
static inline bool is_sibling(const struct thread *thread, const struct thread *other)
{
	return other && other != thread && other->process_index == thread->process_index;
}
