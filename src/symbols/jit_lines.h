/* A function's source lines, from the JIT_CODE_DEBUG_INFO record of a jitdump. */
#pragma once

#include "symbols/jit_function.h"

/* It holds up to the next row, or the function's end. */
struct jit_line {
	uint64_t offset;   /* in the function */
	struct bytes file; /* with no NUL; empty if the place is unknown */
	uint32_t line;
};

typedef VEC(struct jit_line) jit_line_list;

/* By rising offset, all within the function; for the caller to free. A damaged record has none. */
jit_line_list jit_lines_of(const struct jit_function *function);
