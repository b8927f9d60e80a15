#include "unwind/go_chain.h"

static bool calls_function(const struct walk *walk, struct code_location caller)
{
	if (!is_code(caller) || caller.binary != walk->place.binary || !caller.rule->image)
		return false;

	struct call_instruction call =
		walk->state.machine->call_before(*caller.rule->image, caller.address + 1);

	return call.kind == CALL_DIRECT && call.target == walk->place.rule->function;
}

void go_on_by_chain(struct walk *walk, uint64_t *ips, size_t *depth, size_t most)
{
	const struct rule *rule = walk->place.rule;
	struct words chain = walk->input->chain;
	size_t at = 1; /* the first is no return address */

	if (!walk->place.binary || (rule->kind != RULE_SWITCH && !rule->may_switch_stack))
		return;
	while (at < chain.count && !calls_function(walk, locate_call(walk, words_at(chain, at))))
		at++;
	for (size_t reached = *depth; at < chain.count && reached < most; at++) {
		struct code_location caller = locate_call(walk, words_at(chain, at));

		if (!is_code(caller))
			return;
		ips[reached++] = caller.ip;
		if (caller.rule->kind == RULE_ROOT) {
			*depth = reached;
			walk->place = caller;
			walk->end = STACK_WHOLE;
			return;
		}
	}
}
