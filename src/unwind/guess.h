/* Steps through code that has no unwind information, each checked against the code of the caller.
 */
#pragma once

#include "unwind/walk.h"

static inline bool has_frame_record(const struct rule *rule)
{
	return rule->frame == FRAME_PUSHED || rule->frame == FRAME_LINKED;
}

/* Whether `caller`, found where a call leaves its return address, called the walk's function. */
bool is_own_call(const struct walk *walk, struct code_location caller);
/* Moves to the caller, or says why not. */
bool follow_guess(struct walk *walk);
