/*
 * How large a recording's rings are, and how full they get before the recorder wakes. A size that
 * the user chose is kept or refused; any other shrinks to what may be locked.
 */
#pragma once

#include "rewrite/record/event_attrs.h"

uint32_t ring_wake_size(const struct event_setup *setup);
/* Once every event is open. `chosen` is 0 for the default. */
struct error *recorded_rings_map(struct recorded_events *events, size_t chosen);
