/*
 * A stay is a thread's unbroken time on a CPU, or off it. A history has it as several stretches,
 * since samples and wake-ups cut it. --longer-than goes by stays.
 */
#pragma once

#include "analysis/chains/histories.h"

/* The one that was found last, so that a walk finds each once. All zeros is none. */
struct stay {
	const struct kept_stretch *first, *after;
};

static inline bool stretch_is_of_stay(const struct histories *histories,
				      const struct kept_stretch *stretch, bool is_running)
{
	const struct activity *activity =
		stretch->start == NO_TIME ? NULL : activity_of(histories, stretch);

	return activity && activity->kind == ACTIVITY_OBSERVED &&
	       (activity->state == STATE_RUNNING) == is_running;
}

/* Of the stay that holds a stretch, which is an observed one. */
static inline uint64_t stay_length(struct stay *stay, const struct histories *histories,
				   const struct kept_stretch *stretch)
{
	bool is_running = activity_of(histories, stretch)->state == STATE_RUNNING;

	if ((uintptr_t)stretch < (uintptr_t)stay->first ||
	    (uintptr_t)stretch >= (uintptr_t)stay->after) {
		*stay = (struct stay){ stretch, stretch + 1 };
		while (stay->first->start &&
		       stretch_is_of_stay(histories, stay->first - 1, is_running))
			stay->first--;
		while (stretch_is_of_stay(histories, stay->after, is_running))
			stay->after++;
	}
	return stay->after->start - stay->first->start;
}
