/* Decodes one instruction at a time, for one thread. Any bytes give an instruction of some size. */
#pragma once

#include "base/hash.h"
#include "disassembly/instruction_set.h"
#include "disassembly/llvm_module.h"

struct instruction_decoder {
	const struct instruction_set *set;
	const struct llvm_module *module;
	void *context;
	/* Four in five instructions of a large function are repeats, and LLVM is slow to print. */
	struct intmap seen; /* of struct seen_instruction */
	struct arena arena;
};

/* Loads the module. Close the decoder either way. */
struct error *decoder_open(enum arch arch, enum assembly_syntax syntax,
			   struct instruction_decoder *decoder);
void decoder_close(struct instruction_decoder *decoder);
/* The first instruction of `code`, which is not empty. Its size is from 1 to that of `code`. */
void decoder_read(struct instruction_decoder *decoder, struct bytes code,
		  struct decoded_instruction *decoded);
/* Makes an unknown instruction of at most 15 bytes. */
void decoded_as_bytes(struct bytes bytes, struct decoded_instruction *decoded);
