/*
 * One function's instructions, with what is sure of them. A breakpoint written into data, or into
 * the middle of an instruction, would change the program, so any doubt about a place is a refusal.
 */
#pragma once

#include "analysis/sites/probed_file.h"
#include "disassembly/disassembly.h"

struct checked_code {
	struct disassembly code;
	const char *name; /* for messages */
	bool *is_reached; /* for each instruction: by direct jumps alone, from a known start */
	bool *is_target;  /* of one of its jumps */
	bool may_hold_data, has_indirect_jump;
};

/* The function around `offset`, by its symbol or else by unwind tables. Free it either way. */
struct error *checked_code_read(struct probed_file *file, uint64_t offset,
				struct checked_code *checked);
/* For a jump from other code. Fails if that shows the instructions to be misread. */
struct error *checked_code_enter_at(struct checked_code *checked, uint64_t offset);
void checked_code_free(struct checked_code *checked);
/* Fails unless it is surely an instruction. */
struct error *checked_code_verify(const struct checked_code *checked,
				  const struct instruction *instruction);
/* Whether every kernel takes a uprobe there. */
bool is_probeable(enum arch arch, const struct instruction *instruction);

static inline bool is_jump(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_JUMP ||
	       instruction->kind == INSTRUCTION_CONDITIONAL_JUMP;
}

static inline bool checked_code_holds(const struct checked_code *checked, uint64_t offset)
{
	return offset >= checked->code.start && offset < checked->code.end;
}

/* Whether control may go on to the next instruction. */
bool falls_through(const struct instruction *instruction);
