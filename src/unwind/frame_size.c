#include "unwind/frame_size.h"

#include <elf.h>

#include "unwind/function_index.h"
#include "unwind/instructions.h"

enum {
	WORD = 8,
	CALL_ALIGNMENT = 16,
	LONGEST_PROLOGUE = 96,
};

bool lacks_frame_pointer(const struct walk *walk)
{
	const struct unwind_architecture *machine = walk->state.machine;
	const struct rule *rule = walk->place.rule;

	if (walk->state.known & REGISTER_BIT(machine->fp) || walk->state.left_dump ||
	    walk->input->registers.count > 2)
		return false;
	return rule->cfa.kind == IS_REGISTER && rule->cfa.base == machine->fp;
}

static bool find_index(struct bytes image, Elf64_Phdr *segment)
{
	Elf64_Ehdr header;

	if (image.size < sizeof(header))
		return false;
	memcpy(&header, image.data, sizeof(header));
	if (header.e_phoff > image.size ||
	    header.e_phnum > (image.size - header.e_phoff) / sizeof(*segment))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		memcpy(segment, image.data + header.e_phoff + i * sizeof(*segment),
		       sizeof(*segment));
		if (segment->p_type == PT_GNU_EH_FRAME)
			return segment->p_offset < image.size;
	}
	return false;
}

/* The code from the start of the function to that of the next. Empty if that is not known. */
static struct bytes function_around(struct code_location place)
{
	struct bytes image = *place.rule->image, none = { 0 };
	Elf64_Phdr segment;

	if (!find_index(image, &segment))
		return none;

	struct cursor index =
		cursor_over(image.data + segment.p_offset, image.size - segment.p_offset, false);
	uint64_t linked = binary_link_address(place.binary, place.address), start, end;

	if (!function_index_bounds(index, segment.p_vaddr, linked, &start, &end))
		return none;
	start += place.address - linked;
	end += place.address - linked;
	if (start > place.address || end <= place.address || end > image.size)
		return none;
	return (struct bytes){ image.data + start, end - start };
}

/* What a function does to the stack pointer, besides pushing and popping. */
struct stack_moves {
	int64_t reserved;   /* by its prologue */
	bool has_constants; /* any others, as around a call with arguments on the stack */
	bool has_variables; /* as for alloca() or alignment */
};

/* It tries every byte as an instruction's first, so it can only find too many. */
static struct stack_moves find_stack_moves(struct bytes code, uint64_t reached)
{
	enum {
		SUB_REGISTER = 0x29,
		SUB_MEMORY = 0x2b,
		CONSTANT_32 = 0x81,
		CONSTANT_8 = 0x83,
		MOVE = 0x89,
		LOAD = 0x8b,
		LOAD_ADDRESS = 0x8d,
		ADD_TO_SP = 0xc4,
		AND_SP = 0xe4,
		SUB_FROM_SP = 0xec,
		SP = 4,
	};
	struct stack_moves moves = { 0 };

	for (size_t at = 0; at + 3 < code.size; at++) {
		const uint8_t *bytes = code.data + at;
		uint8_t opcode = bytes[1], operands = bytes[2];
		bool operand_is_sp = (bytes[0] & 0xf9) == 0x48 && (operands & 0xc7) == (0xc0 | SP);
		bool register_is_sp = (bytes[0] & 0xfc) == 0x48 && (operands >> 3 & 7) == SP;

		moves.has_variables |=
			(operand_is_sp && (opcode == SUB_REGISTER || opcode == MOVE)) ||
			(register_is_sp && (opcode == SUB_MEMORY || opcode == LOAD));
		moves.has_constants |= register_is_sp && opcode == LOAD_ADDRESS;
		if (!operand_is_sp || (opcode != CONSTANT_8 && opcode != CONSTANT_32) ||
		    (opcode == CONSTANT_32 && at + 7 > code.size))
			continue;

		int64_t constant = opcode == CONSTANT_8 ? (int8_t)bytes[3]
							: (int32_t)load_u32(bytes + 3, false);
		int64_t grows = operands == SUB_FROM_SP ? constant : -constant;

		if (operands != SUB_FROM_SP && operands != ADD_TO_SP)
			moves.has_variables |= operands == AND_SP;
		else if (!moves.reserved && grows > 0 && at < MIN(reached, LONGEST_PROLOGUE))
			moves.reserved = grows;
		else
			moves.has_constants |= grows != -moves.reserved;
	}
	return moves;
}

/* A word that follows a call may be left from an earlier one, so the size must be sure first. */
bool recover_frame_pointer(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct rule *rule = walk->place.rule;
	uint64_t sp, pointer;

	if (state->machine->elf_machine != EM_X86_64 || !rule->is_plain || !rule->image ||
	    state->swap || !state_register(state, state->machine->sp, &sp))
		return false;

	struct bytes function = function_around(walk->place);

	if (!function.size)
		return false;

	uint64_t start = (uint64_t)(function.data - rule->image->data);
	struct stack_moves moves = find_stack_moves(function, walk->place.address - start);
	uint64_t size = (uint64_t)(moves.reserved - rule->lowest);

	/* A spare push does the work of a small subtraction. */
	if (!walk->was_stopped)
		size = roundup(size, CALL_ALIGNMENT);
	if (moves.has_variables ||
	    x86_frame_state(function, walk->place.address - start) != FRAME_LINKED ||
	    !state_read(state, sp + size - WORD, &pointer))
		return false;

	struct code_location caller = locate_call(walk, pointer);

	if (!is_code(caller) || !caller.rule->image)
		return false;

	struct call_instruction call = x86_call_before(*caller.rule->image, caller.address + 1);
	bool names_function = call.kind == CALL_DIRECT && caller.binary == walk->place.binary &&
			      call.target == start;

	if (!names_function && (call.kind == CALL_NONE || moves.has_constants))
		return false;
	state_set(state, state->machine->fp, sp + size - (uint64_t)(int64_t)rule->cfa.offset);
	return true;
}
