/* All that a jitdump tells of one function. It is borrowed from the binary, and never changes. */
#pragma once

#include "symbols/jit_table.h"

struct jit_function {
	const struct symbol *symbol; /* the dump's own */
	const struct jit_body *body;
	const struct jit_table *table;
	/* It was compiled to this address more than once, so only its name and size are known. */
	bool is_ambiguous;
	const char *dump_path, *recorded_dump_path;
	mode_t dump_mode;
};

/*
 * `binary` is of the kind BINARY_JIT. False if no jitdump has the symbol, which may be NULL, or one
 * that the recording carries.
 */
bool jit_function_of(struct binary *binary, const struct symbol *symbol,
		     struct jit_function *function);
/* False if no function of the binary has any, which is quicker to tell. */
bool jit_may_have_unwind_tables(struct binary *binary);
