/*
 * Tells of functions that are called so often that their probes distort the program. The kernel
 * counts the hits, lost ones included. What one costs is measured on functions of dwell's own, and
 * only if they were frequent; that leaves out the writing of samples, so it is a lower bound.
 */
#pragma once

#include "rewrite/record/events.h"

/* Once the events are disabled, after running for `elapsed` nanoseconds. */
void warn_of_probe_cost(const struct recorded_events *events, uint64_t elapsed);
