/* The time in each state, kept to tell the user how much of it is in doubt. */
#pragma once

#include "analysis/schedule/running_time.h"

/* All zeros is an empty one. */
struct state_totals {
	uint64_t total, by_state[STATE_COUNT];
};

static inline void state_totals_add(struct state_totals *self, const struct stretch *stretch)
{
	self->total += stretch->length;
	self->by_state[stretch->state] += stretch->length;
}

void state_totals_tell_doubts(const struct state_totals *self, const struct session *session,
			      const struct schedule_sink *sink, const struct running_time *running);
/* For a sink that needs the time between waits, once it is finished: NULL unless there is none. */
struct error *schedule_lacks_running(const struct session *session,
				     const struct schedule_sink *sink);
