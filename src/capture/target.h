/* What a live command watches: a command, processes, threads or CPUs. */
#pragma once

#include <sys/types.h>

#include "capture/cpus.h"

struct target_options {
	const char *pids, *tids, *cpus; /* -p, -t and -C; or NULL */
	bool all_cpus;			/* -a */
	bool no_inherit;		/* leave out the threads and processes that start later */
};

enum {
	ANY_CPU = -1,
	ANY_THREAD = -1,
	COMM_SIZE = 16
};

struct target_thread {
	pid_t pid, tid;
	char comm[COMM_SIZE]; /* when the target was resolved; empty for ANY_THREAD */
};

/* Events are opened on every pair of a CPU and a thread. */
struct target {
	enum {
		TARGET_WORKLOAD, /* a held command, watched from its exec */
		TARGET_TASKS,	 /* -p or -t; a command only says for how long */
		TARGET_CPUS,	 /* -a, -C or nothing at all; likewise */
	} kind;
	cpu_list cpus;			   /* may be just ANY_CPU */
	VEC(struct target_thread) threads; /* just ANY_THREAD for TARGET_CPUS */
	bool inherit;
};

/*
 * `workload` is the pid of a held command, or 0. Tasks are watched on ANY_CPU unless -C names some
 * or `on_each_cpu` is set, as it must be for a ring buffer.
 */
struct error *target_resolve(const struct target_options *options, pid_t workload, bool on_each_cpu,
			     struct target *target);
/* Whether every thread of a TARGET_TASKS has exited. */
bool target_has_ended(const struct target *target);
void target_free(struct target *target);

struct task_status {
	struct target_thread thread;
	pid_t parent;
	bool has_exited;
};

/* What /proc says of a thread now; false if it has gone. */
bool task_read(pid_t tid, struct task_status *task);
