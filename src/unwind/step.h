/* One step up the stack, by an exact rule. */
#pragma once

#include "unwind/rule.h"
#include "unwind/state.h"

/* Makes `state` the caller's. False if the return address cannot be had. */
bool step_by_rule(struct state *state, const struct rule *rule);
