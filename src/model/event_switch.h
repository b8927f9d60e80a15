/*
 * --switch-on and --switch-off: two events that open and close a window for every thread and CPU.
 * It is fed samples in time order. Without the first, it starts open; one event may be both.
 */
#pragma once

#include "model/filter.h"

/* All zeros is always open. */
struct event_switch {
	const struct event *on, *off;
	bool shows_own; /* the samples that open and close it are inside */
	bool is_closed;
};

static inline bool event_switch_is_wanted(const struct filter_options *options)
{
	return options->switch_on || options->switch_off;
}

struct error *event_switch_init(struct event_switch *self, const struct filter_options *options,
				const struct header *header);

static inline bool event_switch_heeds(const struct event_switch *self, const struct event *event)
{
	return event == self->on || event == self->off;
}

/* Takes in a sample of `event`, and returns whether that is inside the window. */
static inline bool event_switch_step(struct event_switch *self, const struct event *event)
{
	if (event != (self->is_closed ? self->on : self->off))
		return !self->is_closed;
	self->is_closed = !self->is_closed;
	return self->shows_own;
}
