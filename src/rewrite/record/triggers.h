/*
 * The events that ask for a file. They have small rings of their own, so a flood of samples cannot
 * hide one, and they are in no file.
 */
#pragma once

#include "capture/ring.h"

struct triggers {
	const struct event_list *events;
	ring_list rings;
};

/* `on_exec` is as for events_open(). */
struct error *triggers_open(struct event_list *events, const struct target *target, clockid_t clock,
			    bool on_exec);
/* Once the target's threads are settled. */
struct error *triggers_map(struct triggers *triggers, const struct target *target);
/* Unless the workload's exec does it. */
void triggers_enable(const struct triggers *triggers, const struct target *target);
/* The time of the first that has fired since the last call, or 0. */
uint64_t triggers_take(struct triggers *triggers);
