#include "unwind/roots.h"

#include "symbols/go_runtime.h"
#include "unwind/effect.h"

enum {
	LONGEST_EXIT = 24, /* instructions */
	/* What follows a planted address is read by the rule of the code before it, and ends soon.
	 */
	STRAY_FRAMES = 1,
};

static const char *const root_functions[] = {
	"_start",	   "_dl_start_user", "_dlstart",  "__clone",
	"__start_context", "make_fcontext",  "_mco_main",
};

bool is_root_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(root_functions); i++)
		if (!strcmp(name, root_functions[i]))
			return true;
	return go_role_of(name) == GO_ROOT;
}

/* Where the code traps if it takes no branch and its calls return; or 0. */
static uint64_t trap_after(const struct unwind_architecture *machine, struct bytes code,
			   uint64_t at)
{
	for (unsigned i = 0; machine->effect && i < LONGEST_EXIT; i++) {
		struct instruction_effect effect = machine->effect(code, at);

		if (effect.flow == FLOW_TRAP)
			return at;
		if (effect.flow == FLOW_UNKNOWN || effect.flow == FLOW_LEAVE)
			break;
		at = effect.flow == FLOW_JUMP ? effect.target : at + effect.size;
	}
	return 0;
}

/* The thread's function is called through a pointer, and a system call then ends the thread. */
bool is_thread_start(const struct unwind_architecture *machine, struct bytes code, uint64_t address)
{
	enum {
		EXIT_WITHIN = 16 /* bytes */
	};
	struct bytes call = machine->system_call;

	if (!call.size || machine->call_before(code, address + 1).kind != CALL_INDIRECT)
		return false;

	uint64_t trap = trap_after(machine, code, address + 1);

	return trap > address + call.size && trap - address <= EXIT_WITHIN &&
	       !memcmp(code.data + trap - call.size, call.data, call.size);
}

bool is_planted_return(const struct walk *walk, struct code_location place)
{
	const struct unwind_architecture *machine = walk->state.machine;
	uint64_t target = place.address + 1;

	if (!is_code(place) || !place.rule->image || place.rule->kind == RULE_SIGNAL ||
	    machine->call_before(*place.rule->image, target).kind != CALL_NONE)
		return false;

	const struct symbol *symbol = binary_symbol(place.binary, target, 0);

	return (symbol && (symbol->start == target || is_root_function(symbol->mangled))) ||
	       trap_after(machine, *place.rule->image, target);
}

/* A signal leaves no return address either. */
static bool was_interrupted(const struct walk *walk, const uint64_t *ips, size_t frame)
{
	struct code_location callee = locate(walk, ips[frame - 1]);

	return callee.binary && callee.rule->kind == RULE_SIGNAL;
}

void end_at_coroutine_root(struct walk *walk, uint64_t *ips, size_t *depth)
{
	size_t first = *depth - MIN(*depth - 1, STRAY_FRAMES + 1);

	for (size_t frame = first; frame < *depth; frame++) {
		if (is_planted_return(walk, locate(walk, ips[frame])) &&
		    !was_interrupted(walk, ips, frame)) {
			ips[frame]++;
			*depth = frame + 1;
			walk->end = STACK_WHOLE;
			return;
		}
	}
	if (walk->end == STACK_WHOLE || walk->end == STACK_CUT_DUMP)
		return;

	/* Its unwind information may lead on, to a return address that is a mere filler. */
	struct code_location last = locate(walk, ips[*depth - 1]);
	const struct symbol *symbol = last.binary && last.rule->image
					      ? binary_symbol(last.binary, last.address, 0)
					      : NULL;

	if (symbol && is_root_function(symbol->mangled))
		walk->end = STACK_WHOLE;
}
