/* The state of each thread in the schedule analysis, and how what is seen of it moves that on. */
#pragma once

#include "analysis/causes/wait_reasons.h"
#include "analysis/schedule/schedule_events.h"
#include "analysis/schedule/wait_parts.h"

/* How a thread left the CPU. */
struct departure {
	enum thread_state state;
	const struct stack *stack; /* or NULL */
	bool has_sample;
	bool has_kernel_names; /* which would have shown a wait that is not for I/O */
};

struct life {
	const struct thread *thread;
	const char *comm;
	enum {
		LIFE_UNSEEN,
		LIFE_ON_CPU,
		LIFE_OFF_CPU,
		LIFE_OVER
	} phase;
	int32_t pid; /* as tracepoints give it */
	int32_t cpu;
	uint64_t since;	    /* when the present stretch began */
	uint64_t last_seen; /* running */
	uint64_t awake_since, ran;
	uint64_t losses; /* how many there had been by `since` or `last_seen` */
	bool start_unobserved;
	bool is_watched;      /* since the recording began, so that silence means it has not run */
	bool has_snapshot;    /* which gave `departure`, while it is LIFE_UNSEEN */
	bool is_newborn;      /* forked, and not yet seen to run */
	bool is_early;	      /* seen running ahead of the switch record that says so */
	unsigned cpu_samples; /* in the present stretch */

	/* For `switched`: */
	struct cpu_switch stay;
	int32_t return_cpu; /* that it is being seen on */

	struct departure departure; /* of the present wait */
	struct departure coming;    /* from a sample whose switch record is yet to come */
	struct wakeup waker;
	struct wakeup early_waker; /* in the latest run: perhaps as it was going to sleep */
	bool was_woken_leaving;	   /* certainly so: that came between a switch and its record */
	struct thread_waits waits;

	/* A wait that is known to be one unless the thread turns out to have come from elsewhere.
	 */
	struct wait unconfirmed;
	/* A sleep whose system call has yet to return, and a reading that came meanwhile. */
	struct wait unsettled;
	struct schedstat_reading late_reading;
	bool has_late_reading;
	/* The process that it has forked since it last slept, which vfork would have it wait for.
	 */
	struct life *new_child, *parent;
	const struct thread *spawned; /* likewise, but kept when that has called exec */
};

struct lives {
	struct schedule_events events;
	struct stretch_output output;
	struct wait_reasons *reasons; /* NULL unless they are wanted */
	const char *unknown_waker;
	uint64_t first_time; /* of the recording */
	uint64_t losses;
	bool inherits;	      /* whether a watched thread's children are sure to be watched too */
	bool leaves_out_cpus; /* so a thread that is not seen may be running */
	bool sees_every_wakeup;
	bool tells_switches, tells_notices, tells_wakeups, tells_names; /* to some sink */
	bool are_scheduled; /* see `wants_scheduled_lives` */
	bool outlast_exits; /* so they end at their last switches */
};

/* What shows that a thread is running. */
enum sign {
	SIGN_LOOSE, /* it may have been for long */
	SIGN_TIGHT, /* it cannot have been for long */
	SIGN_LAST,  /* loose, and nothing better will come: it is leaving the CPU */
};

void life_tell_change(const struct lives *lives, const struct life *life,
		      struct life_change change);
void lives_tell_switch(const struct lives *lives, const struct cpu_switch *change);
void life_begin(struct lives *lives, struct life *life, uint64_t time);
void life_switch_in(struct lives *lives, struct life *life, uint64_t time, int32_t cpu);
void life_seen_running(struct lives *lives, struct life *life, uint64_t time, enum sign sign);
/* The kernel says that it has run from `start` up to now. */
void life_ran(struct lives *lives, struct life *life, uint64_t start, uint64_t now);
void life_switch_out(struct lives *lives, struct life *life, uint64_t time,
		     struct departure departure);
void life_woken_on_cpu(struct life *life, struct wakeup waker);
/* Nothing more will be learnt of its last sleep. */
void life_settle_sleep(struct lives *lives, struct life *life);
/* Hands over what it has run so far. */
void life_split_run(struct lives *lives, struct life *life, uint64_t time);
/* Straight after life_switch_in(): it has come from another CPU. */
void life_migrated(struct life *life);
/* It has done what ends its parent's wait in vfork. */
void life_release_parent(struct life *child);
void life_take_reading(struct lives *lives, struct life *life,
		       const struct schedstat_reading *reading);
/* It was seen blocked. That speaks of its present wait alone. */
void life_take_snapshot(struct lives *lives, struct life *life, struct departure departure);
void life_exit(struct lives *lives, struct life *life, uint64_t time);
/* Hands over all that is left of it. */
void life_outlast_recording(struct lives *lives, struct life *life, uint64_t time);

/* A wait that the kernel timed itself. */
void life_report_wait(struct lives *lives, const struct life *life, uint64_t end, uint64_t length,
		      struct departure departure);
