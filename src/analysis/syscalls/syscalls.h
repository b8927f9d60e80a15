/*
 * Pairs the entries and exits of system calls, from raw_syscalls:*, syscalls:* or both, and yields
 * each call when it ends. Nothing is paired across lost events. A call belongs to one thread, so
 * threads are paired side by side, unless the sink needs order or files are followed: descriptors
 * and directories are shared.
 */
#pragma once

#include "arch/syscalls.h"
#include "model/consumer.h"

/* One system call of one kind of process. Lives as long as the analysis. */
struct syscall_type {
	const char *name; /* interned; "syscall_999" if it has none */
	int64_t number;
	uint32_t index; /* from 0, for tables, and never shown; the same for the same name in a
			   32-bit process */
	const struct syscall_signature *signature; /* never NULL */
	const struct syscall_table *table;
};

enum syscall_outcome {
	SYSCALL_PAIRED,
	SYSCALL_NEVER_RETURNS, /* exit and exit_group */
	SYSCALL_STILL_OPEN,    /* when its thread or the recording ended, which is its `end` */
	SYSCALL_NO_EXIT,       /* it was lost or not recorded */
	SYSCALL_NO_ENTRY,      /* likewise; so it has no arguments */
	SYSCALL_BLOCKED,       /* none yet: only add_blocked() and syscalls_latest() give this */
};

/* Valid during the callback. Threads, stacks and interned strings last as long as the session. */
struct syscall_call {
	const struct syscall_type *type;
	enum syscall_outcome outcome;
	const struct thread *thread;
	const char *comm, *exit_comm; /* which differ if the call renamed the thread */
	int32_t cpu;
	uint64_t start, end; /* equal if its length is unknown */
	int64_t result;	     /* see syscall_has_result() */
	int error;	     /* errno, or 0 */

	uint64_t arguments[SYSCALL_ARGUMENTS];	 /* as in the registers: narrow them by kind */
	struct bytes strings[SYSCALL_ARGUMENTS]; /* what each points at; `data` NULL if unknown */
	const char *files[SYSCALL_ARGUMENTS];	 /* behind each descriptor; interned, or NULL */
	const char *file; /* the path or descriptor that it acts on, such as "[socket]"; likewise */
	int32_t fd;	  /* that descriptor, or -1 */

	/* The user's frames, with no kernel frame above them; NULL if not wanted or recorded. */
	const struct stack *stack;
};

static inline bool syscall_has_result(const struct syscall_call *call)
{
	return call->outcome == SYSCALL_PAIRED || call->outcome == SYSCALL_NO_ENTRY;
}

static inline bool syscall_has_length(const struct syscall_call *call)
{
	return call->outcome == SYSCALL_PAIRED || call->outcome == SYSCALL_STILL_OPEN;
}

/* Whether its time is missed. A command is recorded from inside its exec, so that one is not. */
static inline bool syscall_is_gap(const struct syscall_call *call)
{
	return call->outcome == SYSCALL_NO_EXIT ||
	       (call->outcome == SYSCALL_NO_ENTRY && strcmp(call->type->name, "execve") != 0);
}

/* A member of a larger struct. Only `add` is required. It is not filtered. */
struct syscall_sink {
	bool wants_stacks;
	bool ignores_arguments; /* and so the files and strings behind them */
	bool ignores_files;	/* and strings; for a follower */
	uint64_t first_time;	/* set before the first callback, to the time of the first event */

	/* One at a time, in the same order for any number of jobs. `resolver` is the caller's. */
	void (*add)(struct syscall_sink *self, const struct syscall_call *call,
		    struct resolver *resolver);
	/*
	 * NULL if it needs the calls of all threads in order. Otherwise a batch's calls may go to
	 * the sink that this returns, on the batch's worker, while other workers do the same. Only
	 * its `add` is used, and `first_time` is not set.
	 */
	struct syscall_sink *(*for_batch)(struct syscall_sink *self, const struct batch *batch);
	/* This sample begins the next call of its thread. If it comes twice, the later one holds.
	 */
	void (*entered)(struct syscall_sink *self, const struct sample *entry);
	/* The thread was in this call on attaching. It is timed from then, and add() gets it later.
	 */
	void (*add_blocked)(struct syscall_sink *self, const struct syscall_call *call);
	/* For a sink that wants samples in order among the calls, even those of their ends. */
	enum need (*needs)(struct syscall_sink *self, const struct event *event);
	void (*add_sample)(struct syscall_sink *self, const struct sample *sample,
			   struct resolver *resolver);
	/* After each batch: the time to write, and to fail. */
	struct error *(*flush)(struct syscall_sink *self, bool is_idle);
	/* After the last call. */
	struct error *(*finish)(struct syscall_sink *self);
	/* With the consumer. */
	void (*free)(struct syscall_sink *self);

	struct syscall_sink *next; /* the analysis's own */
};

/* NULL if the recording holds system calls; else an error with the command to record them. */
struct error *syscalls_check(const struct header *header);
/* Whether any of them can be paired, and so timed. */
bool syscalls_have_both_ends(const struct header *header);
/* Once syscalls_check() has passed. The consumer is shared: see analysis/shared.h. */
struct consumer *syscalls_open(struct session *session, struct syscall_sink *sink);

/*
 * For another analysis, which needs to know each thread's call at every moment. That one passes on
 * what the consumer asks for, one by one and in order, and frees it. Only the sink's `add` is used.
 */
struct consumer *syscalls_open_follower(struct session *session, struct syscall_sink *sink);
void syscalls_follow(struct consumer *follower, const struct batch *batch,
		     const struct sample *sample);
/* The call that the thread is in, or else was in last; NULL if that is in doubt. */
const struct syscall_call *syscalls_latest(struct consumer *follower, const struct thread *thread);
const struct syscall_type *syscalls_type(struct consumer *follower, const struct thread *thread,
					 int32_t number);

/*
 * Whether the call must be recorded for the others' files to be known: it creates, copies or closes
 * descriptors or their table, or changes what a path stands for.
 */
bool syscall_affects_files(const char *name);
