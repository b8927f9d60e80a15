#include "unwind/guess.h"

#include "unwind/python_trampoline.h"

#include "unwind/roots.h"
#include "unwind/step.h"

enum {
	PLAUSIBLE_STACK_SIZE = 8 << 20 /* a frame pointer that is further off is no such thing */
};

/* Code that cannot be read may be a call. */
static struct call_instruction call_at(const struct walk *walk, struct code_location caller)
{
	if (!is_code(caller))
		return (struct call_instruction){ CALL_NONE };
	if (!caller.rule->image || caller.rule->kind == RULE_SIGNAL)
		return (struct call_instruction){ CALL_INDIRECT };
	return walk->state.machine->call_before(*caller.rule->image, caller.address + 1);
}

static bool names_function(const struct walk *walk, struct code_location caller,
			   struct call_instruction call)
{
	return call.kind == CALL_DIRECT && caller.binary == walk->place.binary &&
	       walk->place.rule->frame != FRAME_UNKNOWN &&
	       call.target == walk->place.rule->function;
}

bool is_own_call(const struct walk *walk, struct code_location caller)
{
	struct call_instruction call = call_at(walk, caller);

	if (walk->place.rule->frame == FRAME_AS_CALLED)
		return call.kind != CALL_NONE;
	/* The vDSO calls nothing outside itself, so such a link register is still its caller's. */
	if (walk->state.machine->link != NO_REGISTER &&
	    walk->place.binary->identity.kind == BINARY_VDSO && caller.binary != walk->place.binary)
		return call.kind != CALL_NONE;
	return names_function(walk, caller, call);
}

/* For a function that has no frame: not yet, no longer, or never. */
static bool follow_own_call(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct unwind_architecture *machine = state->machine;
	uint64_t sp = state->registers[machine->sp], pointer;
	bool is_pushed = machine->link == NO_REGISTER;

	if (!walk->was_stopped || !(is_pushed ? state_read(state, sp, &pointer)
					      : state_register(state, machine->link, &pointer)))
		return false;

	struct code_location caller = locate_call(walk, pointer);

	if (!is_own_call(walk, caller))
		return false;
	state->known &= ~REGISTER_BIT(machine->link);
	walk->floor = sp + (is_pushed ? machine->word_size : 0);
	state_set(state, machine->sp, walk->floor);
	/* Where calls push nothing, the function may have moved the stack pointer unseen. */
	if (!is_pushed && walk->place.rule->frame != FRAME_AS_CALLED)
		state->known &= ~REGISTER_BIT(machine->sp);
	walk->place = caller;
	return true;
}

/*
 * Code that keeps no frame pointer leaves some ancestor's in the register, and following that would
 * skip calls. So a function that is not seen to link a record needs the caller to bear it out.
 */
static bool owns_record(const struct walk *walk, struct code_location caller,
			struct call_instruction call)
{
	const struct rule *rule = walk->place.rule;

	if (call.kind == CALL_NONE)
		return false;
	if (!rule->image || has_frame_record(rule) || names_function(walk, caller, call))
		return true;
	/* An interpreter's handlers are jumped to, and run in its frame. */
	if (call.kind == CALL_INDIRECT)
		return rule->frame == FRAME_UNKNOWN || caller.rule->kind == RULE_GUESS;
	return caller.binary == walk->place.binary &&
	       (rule->frame == FRAME_UNKNOWN || caller.rule->kind == RULE_GUESS) &&
	       unwinder_rule(walk->unwinder, caller.binary, call.target, walk->input->time)->kind ==
		       RULE_GUESS;
}

static bool follow_frame_record(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct unwind_architecture *machine = state->machine;
	const struct rule *rule = walk->place.rule;
	uint64_t record, next, pointer;

	if (!state_register(state, rule->frame == FRAME_PUSHED ? machine->sp : machine->fp,
			    &record))
		return stop_unread(walk);
	if (record < walk->floor || record - walk->floor > PLAUSIBLE_STACK_SIZE ||
	    record % machine->word_size)
		return stop(walk, STACK_CUT_NO_RULE);
	if (!state_read(state, record, &next) ||
	    !state_read(state, record + machine->word_size, &pointer))
		return rule->frame == FRAME_NEVER ? stop(walk, STACK_CUT_NO_RULE)
						  : stop_unread(walk);

	struct code_location caller = locate_call(walk, pointer);
	struct call_instruction call = call_at(walk, caller);

	/* The epilogue may have run, and then the record is the caller's. */
	if (rule->frame == FRAME_LINKED && !names_function(walk, caller, call) &&
	    call.kind == CALL_DIRECT && follow_own_call(walk))
		return true;
	if (!owns_record(walk, caller, call))
		return stop(walk, STACK_CUT_NO_RULE);
	walk->floor = record + 2 * (uint64_t)machine->word_size;
	walk->place = caller;
	state->known = 0;
	state_set(state, machine->fp, next);
	if (machine->record_ends_frame)
		state_set(state, machine->sp, walk->floor);
	return true;
}

/* By the rule that was read from the code. A failure leaves the walk where it was. */
static bool follow_read_rule(struct walk *walk, struct state *tried)
{
	const struct rule *rule = walk->place.rule;

	if (!rule->count || rule->is_in_call == walk->was_stopped || !step_by_rule(tried, rule))
		return false;

	uint64_t sp = tried->registers[tried->machine->sp];
	struct code_location caller = locate_call(walk, tried->registers[tried->machine->pc]);

	if (sp < walk->floor + !walk->was_stopped ||
	    (call_at(walk, caller).kind == CALL_NONE && !is_planted_return(walk, caller)))
		return false;
	walk->state = *tried;
	walk->floor = sp;
	walk->place = caller;
	return true;
}

static bool follow_any_guess(struct walk *walk)
{
	const struct rule *rule = walk->place.rule;
	struct state tried = walk->state;

	tried.left_dump = false;
	if (follow_read_rule(walk, &tried))
		return true;
	/* The frame pointer of a new coroutine is that of its maker. */
	if (!walk->was_stopped && !rule->is_in_call && is_planted_return(walk, walk->place))
		return stop(walk, STACK_CUT_NO_RULE);
	if ((!has_frame_record(rule) && follow_own_call(walk)) || follow_frame_record(walk))
		return true;
	if (!tried.left_dump)
		return false;
	walk->state = tried;
	return stop_unread(walk);
}

bool follow_guess(struct walk *walk)
{
	if (!follow_python_trampoline(walk) && !follow_any_guess(walk))
		return false;
	walk->callee_ip = 0;
	state_set(&walk->state, walk->state.machine->pc, walk->place.ip + 1);
	walk->was_stopped = false;
	return true;
}
