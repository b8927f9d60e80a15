/*
 * What --during and its limits make of a timed call's own span. A call weighs its time outside the
 * kept calls of its function within it, so one that a limit leaves out hands its time to its
 * caller.
 */
#pragma once

#include "analysis/calls/timed_calls.h"
#include "analysis/span.h"

/* All zeros but `chosen` is a new one. */
struct call_selection {
	const struct chosen_calls *chosen; /* or NULL, to keep all */
	struct intmap nests;		   /* by function and thread or goroutine */
};

/* Takes the calls in the analysis's order. False if the span is left out; else it may be changed.
 */
bool call_selection_admits(struct call_selection *self, const struct timed_call *call,
			   struct span *span);
void call_selection_free(struct call_selection *self);
