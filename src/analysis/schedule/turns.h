/*
 * A turn is a thread's stay on a CPU, with the wait before it: the schedule analysis's stretches,
 * grouped by its switches. Turns and notices come in time order, by when a turn ends. A turn whose
 * wait is not yet split is held, with all that follows it, up to a fixed number.
 */
#pragma once

#include "analysis/schedule/schedule.h"

/* All zeros is that of a wait that took no time. */
struct turn_wait {
	uint64_t length;
	uint64_t delay; /* the end of it, in which the thread was ready to run */
	bool is_length_unknown, is_delay_unknown;
	bool is_delay_lost; /* no later part of the wait can make it known */
};

struct turn {
	/* Never SWITCH_AFTER_EXIT. An idle task's has a `since` here too. */
	struct cpu_switch stay;
	struct turn_wait wait;
	char earlier_state; /* in which the wait began; or 0 */
};

/* A member of a larger struct. `add` and `finish` are required. It is not filtered. */
struct turn_sink {
	bool wants_stacks, wants_names, wants_wakeups;
	void (*add)(struct turn_sink *self, const struct turn *turn);
	void (*noticed)(struct turn_sink *self, const struct schedule_notice *notice);
	struct error *(*flush)(struct turn_sink *self, bool is_idle);
	struct error *(*finish)(struct turn_sink *self);
};

/* NULL if the recording shows turns; else an error with the command to record them. */
struct error *turns_check(const struct header *header);
/* The sink must outlive the consumer. */
struct consumer *turns_open(struct session *session, struct turn_sink *sink);
