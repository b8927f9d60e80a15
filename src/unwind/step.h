/* One step up the stack, by an exact rule. */
#pragma once

#include "unwind/rule.h"
#include "unwind/state.h"

/* Notes in a finished rule whether it is plain. */
void step_prepare(struct rule *rule, const struct unwind_architecture *machine);
bool step_by_any_rule(struct state *state, const struct rule *rule);

/* Of a plain rule, whose frame is `at` bytes into the copy of the stack. */
ALWAYS_INLINE void restore_saved(struct state *state, const struct rule *rule, uint64_t at,
				 bool swap)
{
	const uint8_t *stack = state->stack.data;

	for (uint32_t i = 0, count = rule->count; i < count; i++)
		state->registers[rule->sources[i].target] =
			load_u64(stack + (at + (uint64_t)(int64_t)rule->sources[i].offset), swap);
}

/* Makes `state` the caller's. False if the return address cannot be had. */
ALWAYS_INLINE bool step_by_rule(struct state *state, const struct rule *rule)
{
	const struct unwind_architecture *machine = state->machine;
	uint64_t cfa;

	if (unlikely(!rule->is_plain || !state_register(state, rule->cfa.base, &cfa)))
		return step_by_any_rule(state, rule);
	cfa += (uint64_t)(int64_t)rule->cfa.offset;

	uint64_t at = cfa - state->stack_start;
	uint64_t lowest = at + (uint64_t)(int64_t)rule->lowest;
	uint64_t end = at + (uint64_t)(int64_t)rule->highest + sizeof(uint64_t);

	if (unlikely(lowest >= end || end > state->stack.size))
		return step_by_any_rule(state, rule);
	state->registers[machine->sp] = cfa - machine->cfa_bias;
	if (unlikely(state->swap))
		restore_saved(state, rule, at, true);
	else
		restore_saved(state, rule, at, false);
	state->known = (state->known & ~REGISTER_BIT(machine->link)) | rule->targets;
	return true;
}
