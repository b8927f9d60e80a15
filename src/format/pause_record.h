/*
 * dwell's own record of which events --control has turned off. It is a record of state, whose
 * payload is a u64 that says whether all are off, and else an id of each event that is.
 *
 * Events go off just after such a record, and come on between two: the first repeats the old state
 * and the second gives the new. So what a reader is told is on is on, with no race.
 */
#pragma once

#include "format/header.h"
#include "format/state_records.h"

enum {
	MISC_PAUSE = 0x1600,
	PAUSE_VERSION = 1,
};

/* Whether some event that an analysis needs is off. All zeros is how a recording starts. */
struct pause_state {
	bool is_paused;
	bool is_total; /* every event is */
};

enum pause_change {
	PAUSE_NONE, /* nothing that is needed was off, or is; or it is another kind of record */
	PAUSE_BEGINS,
	PAUSE_GOES_ON,
	PAUSE_ENDS,
};

/* Takes a record of any type. */
enum pause_change pause_follow(struct pause_state *state, const struct header *header,
			       const struct record *record,
			       bool (*is_needed)(const void *self, const struct event *event),
			       const void *self);
