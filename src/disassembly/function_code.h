/*
 * The bytes of one function of the recorded build, from an ELF file or a jitdump, with what it
 * takes to follow addresses out of it. They live until it is closed.
 */
#pragma once

#include "disassembly/disassembly.h"
#include "symbols/elf_symbols.h"

/* A place in a module's code that the kernel fills in as it loads it. */
struct code_patch {
	uint64_t address;
	const char *name; /* of the symbol that it refers to; may be "" */
	bool is_placed;	  /* that symbol is the module's own code, so `value` is an address */
	uint64_t value;	  /* with the addend */
};

struct function_code {
	struct binary *binary;
	struct bytes bytes;
	uint64_t start, link_bias;
	enum arch arch;
	bool has_guessed_end;
	uint64_t time;			/* JIT: when it was loaded */
	uint64_t moved_by;		/* JIT: since its bytes were written */
	VEC(struct code_patch) patches; /* by address */

	struct elf_handle file;
	segment_list segments;
	got_slot_list slots;
	bool has_read_slots;
};

/* Close it either way. */
struct error *function_code_open(const struct disassembly_request *request,
				 struct function_code *code);
void function_code_close(struct function_code *code);
/* Names the instruction's target or reference, if anything is known to lie there. */
void function_code_name(struct function_code *code, struct instruction *instruction,
			struct arena *arena);
