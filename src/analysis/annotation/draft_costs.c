/* Charges each entry of the tallies to the instructions that its stack runs through. */
#include "analysis/annotation/draft.h"
#include "base/text.h"

struct charger {
	struct annotation_draft *draft;
	struct intmap callee_weights; /* by a hash of the call and the function */
	struct arena arena;
	size_t column;
	uint64_t visit;
	bool leaves_may_wait;	 /* under a weight of spans, as against one of samples */
	bool has_call_addresses; /* callers are branch records, which give the call itself */
};

static bool enters_kernel(const struct instruction *instruction)
{
	static const char *const mnemonics[] = { "syscall", "sysenter", "int", "svc" };

	for (size_t i = 0; i < ARRAY_SIZE(mnemonics); i++)
		if (!strcmp(instruction->mnemonic, mnemonics[i]))
			return true;
	return false;
}

/* The one that was running, or waiting for what it had started; or NULL. */
static const struct instruction *instruction_of(const struct charger *charger,
						const struct stack_step *step, bool *is_self)
{
	const struct disassembly *listing = &charger->draft->listing;
	uint64_t address = step->frame->address;
	const struct instruction *at = disassembly_find(listing, address);

	*is_self = step->kind == STEP_LEAF;
	if ((*is_self && !charger->leaves_may_wait) || (at && at->address != address))
		return at;

	const struct instruction *before = disassembly_find(listing, address - 1);

	if (before && step->kind != STEP_CALLER && enters_kernel(before)) {
		*is_self = false;
		return before;
	}
	/* After anything but a call, it is where a signal or an interrupt came. */
	if (before && step->kind == STEP_CALLER && before->kind == INSTRUCTION_CALL &&
	    !(charger->has_call_addresses && step->frame->level != 'k'))
		return before;
	return at;
}

/* Where the code does not say whom a call reaches, the stacks do. */
static void note_callee(struct charger *charger, const struct instruction *call,
			struct drafted_instruction *drafted, const struct stack_step *step)
{
	const struct frame *callee = step->inner;

	if (call->kind != INSTRUCTION_CALL || step->kind != STEP_CALLER || charger->column ||
	    !callee->binary || (call->has_target && !(call->name && ends_with(call->name, "@plt"))))
		return;

	uint64_t key = hash_pointer(hash_pointer(0, call), callee->symbol ?: (const void *)callee);
	uint64_t *weight = intmap_get(&charger->callee_weights, key);

	if (!weight) {
		weight = arena_alloc(&charger->arena, sizeof(*weight));
		intmap_put(&charger->callee_weights, key, weight);
	}
	*weight += step->entry->amount.weight;
	if (*weight > drafted->callee_weight) {
		drafted->callee_weight = *weight;
		charger->draft->annotation->rows.items[drafted->row].callee = callee;
	}
}

static void charge_step(struct charger *charger, const struct stack_step *step)
{
	struct annotation_draft *draft = charger->draft;
	bool is_self;
	const struct instruction *instruction = instruction_of(charger, step, &is_self);

	if (!instruction)
		return;

	struct drafted_instruction *drafted =
		&draft->instructions[instruction - draft->listing.instructions.items];
	struct cost_account *accounts[] = { &drafted->own, drafted->run,
					    drafted->line ? &drafted->line->account : NULL,
					    &draft->whole };

	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++)
		if (accounts[i])
			cost_add(&accounts[i]->costs[charger->column], &accounts[i]->meter,
				 step->entry->amount, is_self, charger->visit);
	note_callee(charger, instruction, drafted, step);
}

void draft_charge(struct annotation_draft *draft)
{
	struct charger charger = { draft };

	for (; charger.column < draft->annotation->column_count; charger.column++) {
		const struct tally *tally = draft->tallies[charger.column];

		charger.leaves_may_wait = !tally->weight->is_per_event;
		charger.has_call_addresses = tally->event && tally->event->attr.branch_sample_type &
								     PERF_SAMPLE_BRANCH_CALL_STACK;
		vec_each(entry, &tally->entries) {
			charger.visit++;
			for (struct stack_step step = { *entry }; stack_step_next(&step);)
				if (frames_share_function(draft->annotation->frame, step.frame))
					charge_step(&charger, &step);
		}
	}
	intmap_free(&charger.callee_weights);
	arena_free(&charger.arena);
}
