/* What each event of a recording tells the schedule analysis, decided once. */
#pragma once

#include "analysis/schedule/schedule.h"

enum schedule_role {
	ROLE_NONE,
	ROLE_SIGN,	   /* only that its thread is running */
	ROLE_SYSCALL_EXIT, /* likewise, and it comes straight after a wait in the call */
	ROLE_CPU_SAMPLE,
	ROLE_SWITCH, /* sched_switch, or the context-switches counter */
	ROLE_WAKEUP,
	ROLE_MIGRATION,	   /* the cpu-migrations counter: it has just come from another CPU */
	ROLE_MOVE,	   /* sched_migrate_task */
	ROLE_RUNTIME,	   /* sched_stat_runtime */
	ROLE_COUNTED_WAIT, /* another sched_stat_*: a wait that has just ended, with its length */
	ROLE_OFF_CPU,	   /* perf's offcpu-time: likewise, with its stack */
};

struct schedule_event {
	enum schedule_role role;
	enum thread_state state; /* of a counted wait */
	bool may_be_remote;	 /* a wake-up that is often finished on the woken thread's CPU */
	bool is_echo;		 /* of a wake-up that an earlier event has told of */
	/* Each is NULL if the event lacks it. */
	const struct tp_field *own_pid, *flags;
	const struct tp_field *other_pid; /* the thread that comes next, is woken, or is counted */
	const struct tp_field *value;	  /* prev_state, a length in nanoseconds, or a CPU */
	const struct tp_field *other_comm, *from_cpu, *priority;
	char state_letters[16]; /* by the bit of prev_state; 0 for one that is no state */
	uint64_t sleep_bits, io_bits, idle_bits, dead_bits; /* of prev_state */
};

struct schedule_events {
	struct schedule_event *events;
	const struct event *cpu_event; /* the first that samples what the CPU ran, or NULL */
	bool has_switch_records, has_switch_samples, has_runtimes, has_wait_samples;
	bool has_wakeups, has_migrations, has_last_switches;
};

void schedule_events_init(struct schedule_events *events, const struct header *header);

/* What the recording has, without the array. */
struct schedule_events schedule_events_summary(const struct header *header);

static inline bool follows_switches(const struct schedule_events *events)
{
	return events->has_switch_records || events->has_switch_samples;
}
