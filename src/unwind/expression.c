#include "unwind/expression.h"

#include <dwarf.h>

enum {
	MAX_DEPTH = 32,
	MAX_STEPS = 1000, /* an expression can loop */
	BRANCH_SIZE = 3,
};

/* Failure is sticky, as a cursor's is. */
struct evaluation {
	struct state *state;
	uint64_t cfa;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_DEPTH)
		run->failed = true;
	else
		run->stack[run->depth++] = state_word(run->state, value);
}

static uint64_t peek(struct evaluation *run, uint64_t below_top)
{
	if (below_top < run->depth)
		return run->stack[run->depth - 1 - below_top];
	run->failed = true;
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t top = peek(run, 0);

	run->depth -= run->depth > 0;
	return top;
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return run->state->machine->word_size == sizeof(value) ? (int64_t)value : (int32_t)value;
}

static void push_register(struct evaluation *run, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	run->failed |= !state_register(run->state, number, &value);
	push(run, value + offset);
}

static void dereference(struct evaluation *run)
{
	uint64_t address = pop(run), value = 0;

	run->failed = run->failed || !state_read(run->state, address, &value);
	push(run, value);
}

/* Moves the top of the stack below the next `count` entries. */
static void sink_top(struct evaluation *run, size_t count)
{
	uint64_t top = peek(run, 0);

	peek(run, count);
	if (!run->failed) {
		uint64_t *place = run->stack + run->depth - 1 - count;

		memmove(place + 1, place, count * sizeof(*place));
		*place = top;
	}
}

static uint64_t combine(struct evaluation *run, uint8_t atom)
{
	uint64_t right = pop(run), left = pop(run);
	int64_t signed_left = as_signed(run, left), signed_right = as_signed(run, right);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_left >> MIN(right, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return signed_left < signed_right;
	case DW_OP_le:
		return signed_left <= signed_right;
	case DW_OP_gt:
		return signed_left > signed_right;
	case DW_OP_ge:
		return signed_left >= signed_right;
	case DW_OP_div:
		if (!right)
			break;
		return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
	case DW_OP_mod:
		if (!right)
			break;
		return left % right;
	}
	run->failed = true;
	return 0;
}

static void execute(struct evaluation *run, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(run, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(run, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(run, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(run, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push(run, run->cfa);
		break;
	case DW_OP_deref:
		dereference(run);
		break;
	case DW_OP_plus_uconst:
		push(run, pop(run) + op->number);
		break;
	case DW_OP_neg:
		push(run, -pop(run));
		break;
	case DW_OP_not:
		push(run, ~pop(run));
		break;
	case DW_OP_abs:
		push(run, as_signed(run, peek(run, 0)) < 0 ? -pop(run) : pop(run));
		break;
	case DW_OP_dup:
		push(run, peek(run, 0));
		break;
	case DW_OP_over:
		push(run, peek(run, 1));
		break;
	case DW_OP_pick:
		push(run, peek(run, op->number));
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap:
		sink_top(run, 1);
		break;
	case DW_OP_rot:
		sink_top(run, 2);
		break;
	case DW_OP_nop:
		break;
	default:
		push(run, combine(run, op->atom));
	}
}

/* A branch counts in bytes. `count` if it leaves the expression. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
	size_t at = 0;

	while (at < count && operations[at].offset != offset)
		at++;
	return at;
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct state *state,
			 uint64_t cfa, uint64_t *result)
{
	struct evaluation run = { .state = state, .cfa = cfa };

	for (size_t at = 0, steps = 0; at < count && !run.failed; steps++) {
		const Dwarf_Op *op = &operations[at++];

		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&run, op);
		else if (op->atom == DW_OP_skip || pop(&run))
			at = branch_target(operations, count, op);
		run.failed |= steps == MAX_STEPS;
	}
	*result = pop(&run);
	return !run.failed;
}
