/*
 * Visits every stretch of every history, all threads side by side in short slices of time. What a
 * stretch's wakers did is then still in the CPU's cache when the next thread needs it.
 */
#pragma once

#include "analysis/chains/histories.h"

/* For the stretches from `first` up to, and without, `end`. A thread's come in order. */
typedef void history_visitor(void *self, const struct thread *thread,
			     const struct kept_stretch *first, const struct kept_stretch *end);

void histories_visit(const struct histories *histories, history_visitor *visit, void *self);
