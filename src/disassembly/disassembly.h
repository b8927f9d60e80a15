/*
 * The instructions of one function, decoded in this process whatever the host is. They lie in
 * address order with no gaps or overlaps, from `start` to `end`. The bytes are those of the
 * recorded build, or there is an error. Bytes that the decoder does not know are an instruction of
 * their own kind; if their length is a guess, those after it are marked until one starts at a known
 * boundary.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "symbols/binary.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_CONDITIONAL_JUMP,
	INSTRUCTION_RETURN,
	INSTRUCTION_UNKNOWN, /* its mnemonic is ".byte", and its operands are its bytes */
};

/* Addresses are a frame's. Add the disassembly's `link_bias` for those that objdump and DWARF use.
 */
struct instruction {
	uint64_t address;
	uint64_t target;    /* of a direct call or jump, if it has one */
	uint64_t reference; /* what any other pc-relative operand refers to, if it has one */
	const uint8_t *bytes;
	const char *mnemonic; /* with its prefixes, as "lock cmpxchg" */
	/* A target comes last, as a link address in bare hexadecimal, and starts at
	 * `target_column`. */
	const char *operands;
	/* What lies at the target or reference, as "puts@plt" and 0; or NULL. Unescaped. */
	const char *name;
	uint64_t name_offset;
	enum instruction_kind kind;
	uint8_t size, target_column;
	bool has_target, has_reference;
	bool is_uncertain; /* it may not be an instruction, since one before it has no sure length
			    */
};

enum assembly_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL, /* only x86 has a choice */
};

struct disassembly_request {
	struct binary *binary;
	const struct symbol *symbol; /* as binary_symbol() gave it, or NULL for nameless code */
	uint64_t address;	     /* with no symbol: that of some instruction in the code */
	enum assembly_syntax syntax;
	/* Where instructions are known to start, such as sampled addresses; in any order. */
	const uint64_t *boundaries;
	size_t boundary_count;
};

struct disassembly {
	VEC(struct instruction) instructions;
	uint64_t start, end, link_bias;
	enum arch arch;
	size_t unknown_count, uncertain_count;
	struct arena arena; /* the bytes and texts; names live as long as the binary */
};

/* Thread-safe. The error says why there are no bytes, and what to do. Free the disassembly either
 * way. */
struct error *disassembly_read(const struct disassembly_request *request,
			       struct disassembly *disassembly);
/* The instruction that covers the address, or NULL. */
const struct instruction *disassembly_find(const struct disassembly *disassembly, uint64_t address);
void disassembly_free(struct disassembly *disassembly);

/* Those of the nameless function at the address, without decoding it. False if they are not known.
 */
bool disassembly_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);
