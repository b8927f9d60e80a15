#include "unwind/vdso32.h"

enum {
	EBP = 5,
	WORD = 4,
	RT_SIGNAL_INFO_AT = 3 * WORD, /* after the handler's three arguments */
};

static bool stack_word(const struct walk *walk, unsigned index, uint64_t *value)
{
	struct state state = walk->state;

	return state_read(&state, state.registers[state.machine->sp] + (uint64_t)index * WORD,
			  value);
}

static bool holds_register(const struct walk *walk, unsigned index, unsigned number)
{
	uint64_t word, value;

	return stack_word(walk, index, &word) && state_register(&walk->state, number, &value) &&
	       word == value;
}

/* __kernel_vsyscall pushes ecx, edx and ebp. The first two may differ once the kernel returns. */
static bool is_in_system_call(const struct walk *walk, unsigned pushed)
{
	static const uint8_t glibc_call[] = { 0x65, 0xff, 0x15, 0x10, 0, 0, 0 }; /* *%gs:0x10 */
	uint64_t pointer;

	if (!stack_word(walk, pushed, &pointer))
		return false;

	struct code_location caller = locate_call(walk, pointer);

	if (!is_code(caller) || !caller.rule->image)
		return false;

	struct bytes code = *caller.rule->image;
	uint64_t end = caller.address + 1;

	if (end >= sizeof(glibc_call) &&
	    !memcmp(code.data + end - sizeof(glibc_call), glibc_call, sizeof(glibc_call)))
		return true;
	return pushed == 3 && walk->state.machine->call_before(code, end).kind == CALL_INDIRECT &&
	       holds_register(walk, 0, EBP);
}

static bool system_call_rule(const struct walk *walk, struct rule *rule)
{
	const struct unwind_architecture *machine = walk->state.machine;
	unsigned pushed = 3;

	while (!is_in_system_call(walk, pushed))
		if (!pushed--)
			return false;
	rule->kind = RULE_EXACT;
	rule->cfa = (struct register_source){ IS_REGISTER, .base = machine->sp,
					      .offset = (int32_t)(pushed + 1) * WORD };
	rule_add(rule, (struct register_source){ SAVED_AT_CFA, machine->pc, .offset = -WORD });
	if (pushed == 3)
		rule_add(rule, (struct register_source){ SAVED_AT_CFA, EBP, .offset = -4 * WORD });
	return true;
}

/* A handler has returned here if the kernel's signal frame lies on the stack. */
static bool signal_rule(const struct walk *walk, struct rule *rule)
{
	enum {
		USER32_CS = 0x23,
		CS_INDEX = 11,
		LAST_SIGNAL = 64,
	};
	const struct unwind_architecture *machine = walk->state.machine;
	uint64_t signal, info, segment;

	if (!stack_word(walk, 0, &signal) || signal > LAST_SIGNAL || !stack_word(walk, 1, &info))
		return false;

	bool has_info = info == walk->state.registers[machine->sp] + RT_SIGNAL_INFO_AT;
	const struct trampoline *frame = &machine->trampolines[has_info];

	if (!stack_word(walk, frame->registers_at / WORD + CS_INDEX, &segment) ||
	    (uint16_t)segment != USER32_CS)
		return false;
	describe_signal_frame(machine, frame, rule);
	return true;
}

const struct rule *vdso32_rule(struct walk *walk, struct rule_draft *draft)
{
	draft->rule = (struct rule){ RULE_GUESS };
	if (!(walk->was_stopped && system_call_rule(walk, &draft->rule)))
		signal_rule(walk, &draft->rule);
	return &draft->rule;
}
