/*
 * What dwell itself knows of an architecture. LLVM gives an instruction's size and words; where it
 * leads is read from its bytes, so that no release's way of printing addresses matters.
 */
#pragma once

#include <string.h>

#include "disassembly/disassembly.h"

enum {
	LONGEST_INSTRUCTION = 15,
	MNEMONIC_ROOM = 128,
	OPERANDS_ROOM = 200
};

/* One instruction, before it has an address. */
struct decoded_instruction {
	enum instruction_kind kind;
	size_t size;
	bool has_guessed_size;
	enum relative_operand {
		RELATIVE_NONE,
		RELATIVE_TARGET,  /* the last operand, and control goes there */
		RELATIVE_ADDRESS, /* the last operand */
		RELATIVE_PAGE,	  /* the last operand, counted from the instruction's 4 KiB page */
		RELATIVE_MEMORY,  /* any operand, which is printed as a distance */
	} relative;
	int64_t distance; /* from the instruction's first byte */
	char mnemonic[MNEMONIC_ROOM], operands[OPERANDS_ROOM];
};

struct instruction_set {
	bool is_x86;
	const char *comment_mark;
	/* Of an instruction that LLVM does not know; 0 if there is no telling. */
	size_t (*size_of)(struct bytes code);
	/* Fills in the kind and the relative operand, and respells the words as objdump has them.
	 */
	void (*interpret)(struct bytes instruction, struct decoded_instruction *decoded);
	/* Whether the word belongs to the mnemonic that follows it; or NULL. */
	bool (*is_prefix)(const char *word, size_t length);
};

extern const struct instruction_set x86_64_instructions, i386_instructions, arm64_instructions,
	s390x_instructions;

/* The value of the lowest `bits` bits, as a signed number. */
static inline int64_t sign_extended(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Where the mnemonic is `theirs`, it becomes `ours`. */
static inline bool respell(struct decoded_instruction *decoded, const char *theirs,
			   const char *ours)
{
	if (decoded->mnemonic[0] != theirs[0] || strcmp(decoded->mnemonic, theirs) != 0)
		return false;
	memcpy(decoded->mnemonic, ours, strlen(ours) + 1);
	return true;
}

static inline void remove_spaces_after_commas(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++)
		if (*from != ' ' || to == text || to[-1] != ',')
			*to++ = *from;
	*to = '\0';
}
