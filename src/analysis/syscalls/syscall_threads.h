/* What pairing keeps for each thread and process, and how fork, exec and exit change it. */
#pragma once

#include "analysis/syscalls/syscall_types.h"

struct syscall_process {
	bool is_32_bit, has_high_map;
	uint64_t exec_time;
	struct syscall_thread *execing;	     /* the last of its threads to enter exec */
	struct descriptors *descriptors;     /* for threads whose start was not seen */
	struct working_directory *directory; /* likewise */
};

/* The call that a thread is in, or was in last. */
struct pending_call {
	struct syscall_call call;
	const struct known_syscall *known; /* NULL before its first */
	bool is_open, expects_exit;
	bool holds_stack_cost;	 /* its start was read before a stack was taken */
	unsigned entries, exits; /* enum syscall_source: those that have told of each end */
	uint64_t losses;	 /* how many there had been at its entry */
	struct outbuf text;	 /* holds the call's strings */
};

struct syscall_thread {
	struct pending_call pending;
	struct syscall_process *process;
	struct descriptors *descriptors; /* see syscall_thread_descriptors() */
	struct working_directory *directory;
};

/* All zeros is an empty one. */
struct syscall_threads {
	VEC(struct syscall_thread *) by_index;
	VEC(struct syscall_process *) processes;
	struct intmap by_tid, by_pid;
	struct arena arena;
};

struct syscall_thread *syscall_threads_add(struct syscall_threads *threads,
					   const struct thread *thread);
void syscall_threads_free(struct syscall_threads *threads);

static inline struct syscall_thread *syscall_threads_get(struct syscall_threads *threads,
							 const struct thread *thread)
{
	if (likely(thread->index < threads->by_index.count &&
		   threads->by_index.items[thread->index]))
		return threads->by_index.items[thread->index];
	return syscall_threads_add(threads, thread);
}

/* Its table, made when first asked for. */
struct descriptors **syscall_thread_descriptors(struct syscall_thread *thread);

/* Gives the thread a working directory that is its own. */
void syscall_thread_unshare_directory(struct syscall_threads *threads,
				      struct syscall_thread *thread);

void syscall_threads_fork(struct syscall_threads *threads, const struct sample *fork);
void syscall_threads_map(struct syscall_threads *threads, const struct record *mmap);
/* The thread, other than `leader`, whose open exec is about to return as `leader`; or NULL. */
struct syscall_thread *syscall_thread_replacing(const struct syscall_thread *leader);
/* Gives `leader`, which must be in no call, that thread's call and descriptors. */
void syscall_thread_replace(struct syscall_thread *leader, struct syscall_thread *execing);
void syscall_thread_exec(struct syscall_thread *thread);
void syscall_thread_exit(struct syscall_thread *thread, bool is_leader);
