/* Statistics of system calls, by thread and by name. All zeros is an empty summary. */
#pragma once

#include "analysis/syscalls/latency.h"
#include "analysis/syscalls/syscalls.h"

struct errno_count {
	int error;
	uint64_t count;
};

struct syscall_statistics {
	const char *name;
	struct latency latency; /* of the calls that were paired */
	uint64_t errors;	/* among those */
	VEC(struct errno_count) errnos;
	/* The others, which count in nothing above. */
	uint64_t no_entry, no_exit, still_open;
	uint64_t open_time; /* that those still open had taken */
};

typedef VEC(struct syscall_statistics *) syscall_rows;

struct thread_syscalls {
	const struct thread *thread; /* NULL in the row for all threads */
	uint64_t events;	     /* entries and exits */
	syscall_rows rows;
	struct intmap by_type;
};

struct syscall_summary {
	VEC(struct thread_syscalls) threads;
	struct thread_syscalls all; /* filled by syscall_summary_finish() */
};

void syscall_summary_add(struct syscall_summary *summary, const struct syscall_call *call);
/* Before either is finished. */
void syscall_summary_merge(struct syscall_summary *summary, const struct syscall_summary *more);
/*
 * After the last call. Leaves only the threads that made calls, by pid and tid; the rows of each,
 * longest total first; and each row's errors by number.
 */
void syscall_summary_finish(struct syscall_summary *summary);
void syscall_summary_free(struct syscall_summary *summary);
