/*
 * How long each counted thread has run on each CPU. The kernel calls a thread's counter enabled
 * wherever the thread runs, even on a CPU or a kind of core where it cannot count. Taken at its
 * word, that time looks like multiplexing, and the count would be scaled up for it.
 */
#pragma once

#include "capture/open.h"

/* All zeros is one that is closed. */
struct residence {
	struct event_list clocks; /* empty if every event counts wherever its threads run */
	struct target target;
	VEC(uint64_t) times; /* as the clock's handles */
};

/* For events that are open. The target must outlive it. */
struct error *residence_open(struct residence *residence, const struct event_list *list,
			     const struct target *target, bool on_exec);
struct error *residence_read(struct residence *residence);
/* Of the time that a handle was `enabled`, how much it could have counted for, as last read. */
uint64_t residence_time(const struct residence *residence, const struct live_event *event,
			const struct target *target, size_t handle, uint64_t enabled);
void residence_close(struct residence *residence);
