/* What a live command watches: a command, processes, threads or CPUs. */
#pragma once

#include <sys/types.h>

#include "capture/cpus.h"

struct target_options {
	const char *pids, *tids, *cpus; /* -p, -t and -C; or NULL */
	const char *user;		/* -u: a name or a number; or NULL */
	bool all_cpus;			/* -a */
	bool descendants;		/* with -p: those that are already running too */
	bool no_inherit;		/* leave out the threads and processes that start later */
};

/* Whether only the command would be watched, and all of its children. */
static inline bool target_is_only_command(const struct target_options *options)
{
	return !options->pids && !options->tids && !options->cpus && !options->user &&
	       !options->all_cpus && !options->no_inherit;
}

enum {
	ANY_CPU = -1,
	ANY_THREAD = -1,
	COMM_SIZE = 16
};

struct target_thread {
	pid_t pid, tid;
	char comm[COMM_SIZE]; /* when the target was resolved; empty for ANY_THREAD */
};

typedef VEC(struct target_thread) thread_list;
typedef VEC(pid_t) pid_list;

/* Events are opened on every pair of a CPU and a thread. */
struct target {
	enum {
		TARGET_WORKLOAD, /* a held command, watched from its exec */
		TARGET_TASKS,	 /* -p, -t or -u; a command only says for how long */
		TARGET_CPUS,	 /* -a, -C or nothing at all; likewise */
	} kind;
	cpu_list cpus;	     /* may be just ANY_CPU */
	thread_list threads; /* that events are opened on; just ANY_THREAD for TARGET_CPUS */
	bool inherit;
	pid_list processes;	   /* those of -p, or the workload */
	pid_list earlier_children; /* their descendants that were running, and so inherit nothing */
};

/*
 * `workload` is the pid of a held command, or 0. Tasks are watched on ANY_CPU unless -C names some
 * or `on_each_cpu` is set, as it must be for a ring buffer.
 */
struct error *target_resolve(const struct target_options *options, pid_t workload, bool on_each_cpu,
			     struct target *target);
/* Just one thread, and those that it starts. It borrows both arguments, and is not to be freed. */
struct target target_of_thread(struct target_thread *thread, const cpu_list *cpus);
/* Every thread on these CPUs; likewise. */
struct target target_of_cpus(const cpu_list *cpus);
/* The processes that are watched now, and their watched threads, which have no names. */
pid_list target_processes_now(const struct target *target);
thread_list target_threads_now(const struct target *target);
/* Whether every thread and process that was named for a TARGET_TASKS has exited. */
bool target_has_ended(const struct target *target);
void target_free(struct target *target);

struct task_status {
	struct target_thread thread;
	pid_t parent;
	char state; /* as ps shows it */
	bool has_exited;
};

/* What /proc says of a thread now; false if it has gone. */
bool task_read(pid_t tid, struct task_status *task);
/* The ids of a process's threads. */
pid_list process_threads(pid_t pid);
