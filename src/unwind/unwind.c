#include "unwind/unwind.h"

#include "unwind/rules.h"
#include "unwind/step.h"

enum {
	PLAUSIBLE_STACK_SIZE = 8 << 20 /* a frame pointer that is further off is no such thing */
};

/* An address, and what is known of the code there. */
struct place {
	uint64_t ip;
	struct binary *binary; /* NULL if the address is not mapped, and then so is the rule */
	uint64_t address;      /* in the binary */
	const struct rule *rule;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	struct state state;
	struct place place;
	bool was_stopped; /* at `place`, by the sample or a signal, rather than waiting in a call */
	uint64_t floor;	  /* no caller's frame lies below this */
	enum stack_end end;
};

static bool stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

static bool stop_unread(struct walk *walk)
{
	return stop(walk, walk->state.left_dump ? STACK_CUT_DUMP : STACK_CUT_NO_RULE);
}

ALWAYS_INLINE struct place locate(const struct walk *walk, uint64_t ip)
{
	struct place place = { ip };

	place.binary = walk->input->find_code(walk->input->self, ip, &place.address);
	if (likely(place.binary))
		place.rule = unwinder_rule(walk->unwinder, place.binary, place.address);
	return place;
}

/* The call that returns to `pointer`, whose top bits may hold an authentication code. */
ALWAYS_INLINE struct place locate_call(const struct walk *walk, uint64_t pointer)
{
	struct bytes widths = walk->state.machine->address_widths;
	struct place place = locate(walk, pointer - 1);

	for (size_t i = 0; unlikely(!place.binary) && i < widths.size; i++)
		place = locate(walk, (pointer & ((UINT64_C(1) << widths.data[i]) - 1)) - 1);
	return place;
}

static bool is_code(struct place place)
{
	return place.binary && place.rule->kind != RULE_NOT_CODE;
}

static bool follow_rule(struct walk *walk)
{
	struct state *state = &walk->state;
	bool is_signal = walk->place.rule->kind == RULE_SIGNAL;

	if (!step_by_rule(state, walk->place.rule))
		return stop_unread(walk);

	uint64_t pc = state->registers[state->machine->pc],
		 sp = state->registers[state->machine->sp];

	if (!pc && !is_signal)
		return stop(walk, STACK_WHOLE);
	/* A frame that made a call takes room, so a walk cannot circle. */
	if (!is_signal && !walk->was_stopped && sp <= walk->floor)
		return stop(walk, STACK_CUT_NO_RULE);
	walk->floor = sp;
	walk->was_stopped = is_signal;
	walk->place = is_signal ? locate(walk, pc) : locate_call(walk, pc);
	return is_code(walk->place) ||
	       stop(walk, walk->place.binary ? STACK_CUT_NO_RULE : STACK_CUT_NO_BINARY);
}

/* What is known of the instruction at a guessed caller. Code that cannot be read may be a call. */
static struct call_site call_at(const struct walk *walk, struct place caller)
{
	if (!is_code(caller))
		return (struct call_site){ CALL_NONE };
	if (!caller.rule->image || caller.rule->kind == RULE_SIGNAL)
		return (struct call_site){ CALL_INDIRECT };
	return walk->state.machine->call_before(*caller.rule->image, caller.address + 1);
}

/* Whether the return address, as the call left it, is still this function's. */
static bool is_fresh_from(const struct walk *walk, struct place caller)
{
	const struct rule *rule = walk->place.rule;
	struct call_site call = call_at(walk, caller);

	if (rule->frame == FRAME_AS_CALLED)
		return call.kind != CALL_NONE;
	return rule->frame == FRAME_NEVER && call.kind == CALL_DIRECT &&
	       caller.binary == walk->place.binary && call.target == rule->function;
}

/* For a function that has no frame, or none yet. */
static bool follow_fresh_call(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct machine *machine = state->machine;
	uint64_t sp = state->registers[machine->sp], pointer;
	bool is_pushed = machine->link == NO_REGISTER;

	if (!walk->was_stopped || !(is_pushed ? state_read(state, sp, &pointer)
					      : state_register(state, machine->link, &pointer)))
		return false;

	struct place caller = locate_call(walk, pointer);

	if (!is_fresh_from(walk, caller))
		return false;
	state->known &= ~REGISTER_BIT(machine->link);
	if (is_pushed)
		state_set(state, machine->sp, walk->floor = sp + machine->word_size);
	walk->place = caller;
	return true;
}

/*
 * Code that keeps no frame pointer leaves some ancestor's in the register, and following that would
 * skip calls. So a function that is not seen to link a record needs the caller to bear it out.
 */
static bool owns_record(const struct walk *walk, struct place caller)
{
	const struct rule *rule = walk->place.rule;
	struct call_site call = call_at(walk, caller);

	if (call.kind == CALL_NONE)
		return false;
	if (rule->frame == FRAME_LINKED || rule->frame == FRAME_PUSHED || !rule->image)
		return true;
	if (call.kind == CALL_DIRECT)
		return caller.binary == walk->place.binary &&
		       (rule->frame == FRAME_UNKNOWN
				? unwinder_rule(walk->unwinder, caller.binary, call.target)->kind ==
					  RULE_GUESS
				: call.target == rule->function || caller.rule->kind == RULE_GUESS);
	return rule->frame == FRAME_UNKNOWN || caller.rule->kind == RULE_GUESS;
}

static bool follow_frame_record(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct machine *machine = state->machine;
	bool is_unlinked = walk->place.rule->frame == FRAME_PUSHED;
	uint64_t record, next, pointer;

	if (!state_register(state, is_unlinked ? machine->sp : machine->fp, &record))
		return stop_unread(walk);
	if (record < walk->floor || record % machine->word_size)
		return stop(walk, STACK_CUT_NO_RULE);
	if (!state_read(state, record, &next) ||
	    !state_read(state, record + machine->word_size, &pointer))
		return stop(walk, record - state->stack_start < PLAUSIBLE_STACK_SIZE
					  ? STACK_CUT_DUMP
					  : STACK_CUT_NO_RULE);

	struct place caller = locate_call(walk, pointer);

	if (!owns_record(walk, caller))
		return stop(walk, STACK_CUT_NO_RULE);
	walk->floor = record + 2 * (uint64_t)machine->word_size;
	walk->place = caller;
	state->known = 0;
	state_set(state, machine->fp, next);
	if (machine->record_ends_frame)
		state_set(state, machine->sp, walk->floor);
	return true;
}

static bool follow_guess(struct walk *walk)
{
	if (!follow_fresh_call(walk) && !follow_frame_record(walk))
		return false;
	state_set(&walk->state, walk->state.machine->pc, walk->place.ip + 1);
	walk->was_stopped = false;
	return true;
}

/* Moves to the caller, or says why not. */
static bool step(struct walk *walk)
{
	if (!walk->place.binary)
		return stop(walk, STACK_CUT_NO_BINARY);
	switch (walk->place.rule->kind) {
	case RULE_EXACT:
	case RULE_SIGNAL:
		return follow_rule(walk);
	case RULE_GUESS:
		return follow_guess(walk);
	case RULE_ROOT:
		return stop(walk, STACK_WHOLE);
	case RULE_NO_FILE:
		return stop(walk, STACK_CUT_NO_BINARY);
	default:
		return stop(walk, STACK_CUT_NO_RULE);
	}
}

/* False if the machine cannot be unwound. */
static bool start_walk(struct walk *walk, struct unwinder *unwinder,
		       const struct unwind_input *input)
{
	enum arch arch = input->is_32_bit ? arch_of_32_bit_processes(input->arch) : input->arch;
	const struct machine *machine = machine_for_arch(arch);
	uint64_t mask = input->register_mask;

	*walk = (struct walk){
		.unwinder = unwinder,
		.input = input,
		.state = { .machine = machine,
			   .stack = input->stack,
			   .swap = input->registers.swap },
		.was_stopped = true,
	};
	if (!machine)
		return false;
	for (size_t i = 0; mask && i < input->registers.count; i++, mask &= mask - 1) {
		size_t bit = (size_t)__builtin_ctzll(mask);

		if (bit < machine->sampled.size && machine->sampled.data[bit] != NO_REGISTER)
			state_set(&walk->state, machine->sampled.data[bit],
				  state_word(&walk->state, words_at(input->registers, i)));
	}
	walk->floor = walk->state.stack_start = walk->state.registers[machine->sp];
	return true;
}

/* The root lies somewhere below the end of the stack's mapping. */
static uint64_t dump_wanted(const struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	uint64_t start = walk->state.stack_start, end;

	if (!input->dump_is_full || !input->mapping_end)
		return 0;
	end = input->mapping_end(input->self, start);
	/* A signal handler may have had a stack of its own, and then no size helps. */
	if (end <= start + input->stack.size || walk->floor < start || walk->floor > end)
		return 0;
	return end - start;
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
				  uint64_t *ips, size_t most)
{
	struct walk walk;
	size_t depth = 0;
	uint64_t pc;

	if (!input->registers.count)
		return (struct unwind_result){ .end = STACK_WHOLE };
	if (!start_walk(&walk, unwinder, input) ||
	    !state_register(&walk.state, walk.state.machine->pc, &pc))
		return (struct unwind_result){ .end = STACK_CUT_NO_RULE };
	walk.place = locate(&walk, pc);
	do {
		if (depth == most)
			return (struct unwind_result){ depth, STACK_CUT_DEPTH };
		/* No call precedes a signal trampoline: the kernel made its start the return
		 * address. */
		ips[depth++] =
			walk.place.ip + (!walk.was_stopped && walk.place.rule->kind == RULE_SIGNAL);
	} while (step(&walk));
	return (struct unwind_result){ depth, walk.end,
				       walk.end == STACK_CUT_DUMP ? dump_wanted(&walk) : 0 };
}

uint64_t unwind_leaf_caller(struct unwinder *unwinder, const struct unwind_input *input,
			    uint64_t ip)
{
	struct walk walk;
	uint64_t pointer;

	if (!start_walk(&walk, unwinder, input) ||
	    !state_register(&walk.state, walk.state.machine->link, &pointer))
		return 0;
	walk.place = locate(&walk, ip);
	if (!walk.place.binary)
		return 0;

	const struct rule *rule = walk.place.rule;
	struct place caller = locate_call(&walk, pointer);

	if (rule->kind == RULE_GUESS)
		return is_fresh_from(&walk, caller) ? caller.ip + 1 : 0;
	if (rule->kind != RULE_EXACT || rule->sources[0].kind != IS_REGISTER ||
	    rule->sources[0].base != walk.state.machine->link)
		return 0;
	return is_code(caller) ? caller.ip + 1 : 0;
}
