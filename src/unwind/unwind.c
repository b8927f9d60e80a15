#include "unwind/unwind.h"

#include "unwind/frame_size.h"
#include "unwind/go_chain.h"
#include "unwind/guess.h"
#include "unwind/roots.h"
#include "unwind/step.h"
#include "unwind/vdso32.h"

enum {
	READ_AHEAD = 1024
};

static NEVER_INLINE bool step_without_frame_pointer(struct walk *walk)
{
	if (walk->place.rule->may_switch_stack)
		return stop(walk, STACK_CUT_SWITCH);
	if (!lacks_frame_pointer(walk))
		return stop_unread(walk);
	if (!recover_frame_pointer(walk))
		return stop(walk, STACK_CUT_REGISTER);
	return step_by_any_rule(&walk->state, walk->place.rule) || stop_unread(walk);
}

ALWAYS_INLINE bool follow_rule(struct walk *walk)
{
	struct state *state = &walk->state;
	bool is_signal = walk->place.rule->kind == RULE_SIGNAL;

	if (!step_by_rule(state, walk->place.rule) && !step_without_frame_pointer(walk))
		return false;

	uint64_t pc = state->registers[state->machine->pc],
		 sp = state->registers[state->machine->sp];

	if (!pc && !is_signal)
		return stop(walk, STACK_WHOLE);
	/* A frame that made a call takes room, so a walk cannot circle. */
	if (!is_signal && !walk->was_stopped && sp <= walk->floor)
		return stop(walk, walk->place.rule->may_switch_stack ? STACK_CUT_SWITCH
								     : STACK_CUT_NO_RULE);
	walk->floor = sp;
	walk->was_stopped = is_signal;
	walk->callee_ip = walk->place.ip;
	walk->place = is_signal ? locate(walk, pc) : locate_call(walk, pc);
	return is_code(walk->place) ||
	       stop(walk, walk->place.binary ? STACK_CUT_NO_RULE : STACK_CUT_NO_BINARY);
}

static NEVER_INLINE bool step_without_file(struct walk *walk)
{
	struct code_location place = walk->place;
	struct rule_draft draft;

	if (!place.binary->identity.is_32_bit || walk->state.machine->elf_machine != EM_386)
		return stop(walk, STACK_CUT_NO_BINARY);
	walk->place.rule = vdso32_rule(walk, &draft);

	bool has_moved = draft.rule.kind == RULE_GUESS ? follow_guess(walk) : follow_rule(walk);

	if (!has_moved)
		walk->place = place;
	return has_moved;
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
	case RULE_SWITCH:
		return stop(walk, STACK_CUT_SWITCH);
	case RULE_NO_FILE:
		return step_without_file(walk);
	default:
		return stop(walk, STACK_CUT_NO_RULE);
	}
}

/* False if the machine cannot be unwound. */
static bool start_walk(struct walk *walk, struct unwinder *unwinder,
		       const struct unwind_input *input)
{
	enum arch arch = input->is_32_bit ? arch_of_32_bit_processes(input->arch) : input->arch;
	const struct unwind_architecture *machine = machine_for_arch(arch);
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

/* Says whether a larger copy would hold what was missed, and how large it would have to be. */
static struct unwind_result judge_missed_read(const struct walk *walk, size_t depth)
{
	const struct unwind_input *input = walk->input;
	uint64_t start = walk->state.stack_start, missed = walk->state.missed;
	uint64_t end = input->mapping_end ? input->mapping_end(input->self, start) : 0;

	/* The kernel's copy also ends early at a page that was never touched. */
	if (missed - start >= LARGEST_DUMP || (input->mapping_end && !input->dump_is_full))
		return (struct unwind_result){ depth, STACK_CUT_SWITCH };
	/* The root lies somewhere below the end of the stack's mapping. */
	return (struct unwind_result){ depth, STACK_CUT_DUMP, end > missed ? end - start : 0 };
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
				  uint64_t *ips, size_t most)
{
	struct walk walk;
	size_t depth = 0, fetched = 0;
	uint64_t pc;

	if (!input->registers.count)
		return (struct unwind_result){ .end = STACK_WHOLE };
	if (!start_walk(&walk, unwinder, input) ||
	    !state_register(&walk.state, walk.state.machine->pc, &pc))
		return (struct unwind_result){ .end = STACK_CUT_NO_RULE };
	walk.place = locate(&walk, pc);
	do {
		/* Each frame's place depends on the last, so the processor cannot read ahead. */
		for (size_t end = MIN(walk.floor - walk.state.stack_start + READ_AHEAD,
				      input->stack.size);
		     fetched < end; fetched += CACHE_LINE)
			__builtin_prefetch(input->stack.data + fetched);
		if (depth == most)
			return (struct unwind_result){ depth, STACK_CUT_DEPTH };
		if (unlikely(input->frame_pointers) && walk.state.machine->fp != NO_REGISTER)
			input->frame_pointers[depth] =
				walk.state.registers[walk.state.machine->fp] -
				walk.state.stack_start;
		/* No call precedes a signal trampoline: the return address is its start. */
		ips[depth++] =
			walk.place.ip + (!walk.was_stopped && walk.place.rule->kind == RULE_SIGNAL);
	} while (step(&walk));
	if (unlikely(walk.end == STACK_CUT_SWITCH))
		go_on_by_chain(&walk, ips, &depth, most);
	if (walk.end != STACK_WHOLE && !input->stack.size)
		return (struct unwind_result){ depth, STACK_CUT_NO_MEMORY };
	if (walk.end != STACK_WHOLE || walk.place.rule->kind != RULE_ROOT)
		end_at_coroutine_root(&walk, ips, &depth);
	return walk.end == STACK_CUT_DUMP ? judge_missed_read(&walk, depth)
					  : (struct unwind_result){ depth, walk.end };
}

/* `caller` is where the link register points. */
static bool is_missing_from_chain(const struct walk *walk, struct code_location caller)
{
	const struct unwind_architecture *machine = walk->state.machine;
	const struct rule *rule = walk->place.rule;

	if (rule->kind == RULE_GUESS)
		return !has_frame_record(rule) && is_own_call(walk, caller);
	if (rule->kind != RULE_EXACT || !is_code(caller))
		return false;
	if (rule->sources[0].kind == IS_REGISTER)
		return rule->sources[0].base == machine->link;
	/*
	 * A prologue saves the register a little before the chain leads there, and some compilers
	 * leave epilogues out of the unwind information.
	 */
	return machine->is_outside_frame && rule->image &&
	       machine->is_outside_frame(*rule->image, walk->place.address);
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

	struct code_location caller = locate_call(&walk, pointer);

	return is_missing_from_chain(&walk, caller) ? caller.ip + 1 : 0;
}
