/*
 * Opens the events that have samples: the user's, or the default. cpu-clock stands in for cycles
 * that the machine lacks, and tracepoints on whole CPUs leave dwell's own activity out.
 */
#pragma once

#include "rewrite/record/event_attrs.h"

/* One of these two comes first. */
struct error *open_named_events(const struct event_setup *setup);
struct error *open_default_event(struct event_setup *setup);
/* For those that were added since. */
struct error *open_sampled_events(const struct event_setup *setup);

bool own_pid_is_global(void);
/* Once the events have their last ids. */
void note_ids_leaving_dwell_out(struct recorded_events *events);
