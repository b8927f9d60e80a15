#include "unwind/step.h"

#include "unwind/expression.h"

void step_prepare(struct rule *rule, const struct unwind_architecture *machine)
{
	rule->is_plain = rule->count && rule->cfa.kind == IS_REGISTER &&
			 machine->word_size == sizeof(uint64_t);
	rule->lowest = INT32_MAX;
	rule->highest = INT32_MIN;
	rule->targets = REGISTER_BIT(machine->sp);
	for (uint32_t i = 0; i < rule->count; i++) {
		struct register_source source = rule->sources[i];

		rule->is_plain &= source.kind == SAVED_AT_CFA;
		rule->lowest = MIN(rule->lowest, source.offset);
		rule->highest = MAX(rule->highest, source.offset);
		rule->targets |= REGISTER_BIT(source.target);
	}
}

static bool fetch(struct state *state, const struct rule *rule, struct register_source source,
		  uint64_t cfa, uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)source.offset;

	if (likely(source.kind == SAVED_AT_CFA))
		return state_read(state, cfa + offset, value);
	if (source.kind == IS_REGISTER) {
		if (!state_register(state, source.base, value))
			return false;
		*value = state_word(state, *value + offset);
		return true;
	}
	if (source.kind == IS_CFA) {
		*value = state_word(state, cfa + offset);
		return true;
	}
	return expression_evaluate(rule->operations + source.offset, source.length, state, cfa,
				   value) &&
	       (source.kind == IS_EXPRESSION || state_read(state, *value, value));
}

/*
 * After a step by frame pointer, arm64 leaves the stack pointer unknown. The frame pointer then
 * marks this frame's record, and the rule says how far that is from the CFA.
 */
static bool cfa_from_frame_record(const struct state *state, const struct rule *rule, uint64_t *cfa)
{
	const struct unwind_architecture *machine = state->machine;
	struct register_source returns = rule->sources[0];
	uint64_t record;

	if (state->known & REGISTER_BIT(machine->sp) || returns.kind != SAVED_AT_CFA ||
	    !state_register(state, machine->fp, &record))
		return false;
	for (uint32_t i = 1; i < rule->count; i++) {
		struct register_source saved = rule->sources[i];

		if (saved.target == machine->fp && saved.kind == SAVED_AT_CFA &&
		    (int64_t)saved.offset + machine->word_size == returns.offset) {
			*cfa = record - (uint64_t)(int64_t)saved.offset;
			return true;
		}
	}
	return false;
}

/* Compilers go on saying that a register is on the stack after the epilogue has popped it. */
static bool was_popped(const struct state *state, struct register_source source, uint64_t cfa)
{
	return source.kind == SAVED_AT_CFA &&
	       cfa + (uint64_t)(int64_t)source.offset < state->stack_start;
}

bool step_by_any_rule(struct state *state, const struct rule *rule)
{
	const struct unwind_architecture *machine = state->machine;
	uint64_t values[REGISTER_COUNT], found = 0, lost = REGISTER_BIT(machine->link), cfa;

	if (!fetch(state, rule, rule->cfa, 0, &cfa) && !cfa_from_frame_record(state, rule, &cfa))
		return false;
	if (!fetch(state, rule, rule->sources[0], cfa, &values[0]))
		return false;
	/* Sources speak of the registers as they were, so all are read before any changes. */
	for (uint32_t i = 1; i < rule->count; i++) {
		if (likely(fetch(state, rule, rule->sources[i], cfa, &values[i])))
			found |= REGISTER_BIT(i);
		else if (was_popped(state, rule->sources[i], cfa))
			state->left_dump = false;
		else
			lost |= REGISTER_BIT(rule->sources[i].target);
	}
	state->known &= ~lost;
	state_set(state, machine->sp, cfa - machine->cfa_bias);
	state_set(state, machine->pc, values[0]);
	for (uint32_t i = 1; i < rule->count; i++)
		if (found & REGISTER_BIT(i))
			state_set(state, rule->sources[i].target, values[i]);
	return true;
}
