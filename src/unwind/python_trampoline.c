#include "unwind/python_trampoline.h"

#include "base/text.h"

/* A stripped interpreter has no name for the part that the compiler set aside as cold. */
static bool is_evaluator(struct code_location place)
{
	const struct symbol *symbol = binary_symbol(place.binary, place.address, 0);

	if (symbol && starts_with(symbol->name, "_PyEval_EvalFrame"))
		return true;
	return (!symbol || strstr(symbol->name, "+0x")) &&
	       strstr(place.binary->short_name, "python");
}

/* Its frame is two words: padding, or in later versions the frame pointer; and the way back. */
bool follow_python_trampoline(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct unwind_architecture *machine = state->machine;
	uint64_t sp, fp, first, pointer;

	if (walk->place.binary->identity.kind != BINARY_JIT || walk->was_stopped ||
	    machine->elf_machine != EM_X86_64 || !walk->callee_ip ||
	    !state_register(state, machine->sp, &sp) ||
	    sp - state->stack_start + 2 * sizeof(sp) > state->stack.size ||
	    !state_read(state, sp, &first) || !state_read(state, sp + sizeof(sp), &pointer))
		return false;

	struct code_location callee = locate(walk, walk->callee_ip);

	if (!callee.binary || callee.binary->identity.kind != BINARY_FILE || !is_evaluator(callee))
		return false;

	struct code_location caller = locate_call(walk, pointer);

	if (!is_code(caller) || !caller.rule->image ||
	    machine->call_before(*caller.rule->image, caller.address + 1).kind == CALL_NONE)
		return false;
	if (state_register(state, machine->fp, &fp) && fp == sp)
		state_set(state, machine->fp, first);
	walk->floor = sp + 2 * sizeof(sp);
	state_set(state, machine->sp, walk->floor);
	walk->place = caller;
	return true;
}
