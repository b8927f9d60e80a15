/*
 * The events that ask for a file. They have small rings of their own, so a flood of samples cannot
 * hide one, and they are in no file. All zeros is none.
 */
#pragma once

#include "capture/ring.h"

struct triggers {
	struct event_list events;
	ring_list rings;
};

/* `events` has been set. Those that do not start at the workload's exec wait to be enabled. */
struct error *triggers_open(struct triggers *triggers, const struct target *target, clockid_t clock,
			    bool on_exec);
void triggers_close(struct triggers *triggers);
/* The time of the first that has fired since the last call, or 0. */
uint64_t triggers_take(struct triggers *triggers);
