#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/memory.h"

enum cfi_column {
	COLUMN_UNDEFINED,
	COLUMN_UNCHANGED,
	COLUMN_FOUND,
	COLUMN_UNUSABLE,
};

static bool set_offset(struct register_source *source, uint64_t offset)
{
	source->offset = (int32_t)offset;
	return source->offset == (int64_t)offset;
}

static bool set_register(struct register_source *source, uint64_t number, uint64_t offset)
{
	source->kind = IS_REGISTER;
	source->base = number < REGISTER_COUNT ? (uint8_t)number : NO_REGISTER;
	return set_offset(source, offset);
}

/* `is_value` if the operations yield the value itself rather than its address. */
static bool compile(const Dwarf_Op *ops, size_t count, bool is_value, struct rule_draft *draft,
		    struct register_source *source)
{
	if (count == 1 && ops[0].atom == DW_OP_regx)
		return set_register(source, ops[0].number, 0);
	if (count == 1 && ops[0].atom == DW_OP_bregx && is_value)
		return set_register(source, ops[0].number, ops[0].number2);
	if (count && ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		source->kind = is_value ? IS_CFA : SAVED_AT_CFA;
		return set_offset(source, count == 2 ? ops[1].number : 0);
	}
	if (!count || count > RULE_MAX_OPERATIONS - draft->operation_count)
		return false;
	source->kind = is_value ? IS_EXPRESSION : SAVED_AT_EXPRESSION;
	source->offset = (int32_t)draft->operation_count;
	source->length = (uint8_t)count;
	memcpy(draft->operations + draft->operation_count, ops, count * sizeof(*ops));
	draft->operation_count += count;
	return true;
}

static enum cfi_column read_column(Dwarf_Frame *frame, int column, struct rule_draft *draft,
				   struct register_source *source)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, column, room, &ops, &count))
		return COLUMN_UNUSABLE;
	if (!count)
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;

	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	return compile(ops, count - is_value, is_value, draft, source) ? COLUMN_FOUND
								       : COLUMN_UNUSABLE;
}

/*
 * A register that the information does not mention is taken to be unchanged. elfutils calls some
 * of those undefined, though the ABI preserves them: rbx, for one.
 */
static void add_registers(Dwarf_Frame *frame, const struct unwind_architecture *machine,
			  struct rule_draft *draft)
{
	uint64_t wanted = draft->rule.kind == RULE_SIGNAL ? UINT64_MAX : machine->preserved;

	/* It usually follows from the CFA, but not in longjmp or where stacks are switched. */
	wanted |= REGISTER_BIT(machine->sp);
	for (uint8_t number = 0; number < machine->pc; number++) {
		struct register_source source = { .target = number };

		if (!(wanted & REGISTER_BIT(number)) ||
		    read_column(frame, number, draft, &source) != COLUMN_FOUND)
			continue;
		if (number != machine->sp || source.kind != IS_CFA)
			rule_add(&draft->rule, source);
	}
}

/*
 * The caller's frame begins above the return address. glibc's lazy binding on arm64 leaves what the
 * PLT pushed out of its CFA, and the caller would be read at the wrong place.
 */
static void raise_cfa_over_return_address(struct rule_draft *draft,
					  const struct unwind_architecture *machine)
{
	struct rule *rule = &draft->rule;
	struct register_source returns = rule->sources[0];
	uint64_t rise = (uint64_t)returns.offset + machine->word_size;

	if (returns.kind != SAVED_AT_CFA || returns.offset < 0 || draft->operation_count ||
	    rule->cfa.kind != IS_REGISTER || rule->cfa.base != machine->sp)
		return;
	for (uint32_t i = 0; i < rule->count; i++)
		if (rule->sources[i].kind != IS_REGISTER)
			set_offset(&rule->sources[i], (uint64_t)rule->sources[i].offset - rise);
	set_offset(&rule->cfa, (uint64_t)rule->cfa.offset + rise);
}

static bool read_frame(Dwarf_Frame *frame, const struct unwind_architecture *machine,
		       struct rule_draft *draft)
{
	struct register_source returns = { .target = machine->pc };
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;

	switch (read_column(frame, column, draft, &returns)) {
	case COLUMN_UNDEFINED:
		draft->rule.kind = RULE_ROOT;
		return true;
	case COLUMN_UNCHANGED:
		if (column == machine->pc)
			return false;
		set_register(&returns, (uint64_t)column, 0);
		break;
	case COLUMN_FOUND:
		break;
	case COLUMN_UNUSABLE:
		return false;
	}
	if (dwarf_frame_cfa(frame, &ops, &count) ||
	    !compile(ops, count, true, draft, &draft->rule.cfa))
		return false;
	draft->rule.kind = is_signal ? RULE_SIGNAL : RULE_EXACT;
	rule_add(&draft->rule, returns);
	add_registers(frame, machine, draft);
	if (!is_signal)
		raise_cfa_over_return_address(draft, machine);
	return true;
}

bool cfi_rule(Dwarf_CFI *cfi, const struct unwind_architecture *machine, uint64_t address,
	      struct rule_draft *draft)
{
	autofree Dwarf_Frame *frame = NULL;

	return cfi && !dwarf_cfi_addrframe(cfi, address, &frame) &&
	       read_frame(frame, machine, draft);
}
