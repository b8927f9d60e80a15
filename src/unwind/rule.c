#include "unwind/rule.h"

void describe_signal_frame(const struct unwind_architecture *machine,
			   const struct trampoline *trampoline, struct rule *rule)
{
	rule->kind = RULE_SIGNAL;
	rule->cfa = (struct register_source){ IS_REGISTER, .base = machine->sp };
	rule->count = 1;
	for (size_t i = 0; i < trampoline->registers.size; i++) {
		struct register_source source = { SAVED_AT_CFA, trampoline->registers.data[i],
						  .offset = (int32_t)(trampoline->registers_at +
								      i * machine->word_size) };

		if (source.target == machine->pc)
			rule->sources[0] = source;
		else if (source.target != NO_REGISTER)
			rule_add(rule, source);
	}
}
