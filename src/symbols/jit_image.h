/*
 * A jitdump's function as an ELF file: its code, name, unwind tables and lines. Addresses in it are
 * its offsets. The same function always gives the same bytes.
 */
#pragma once

#include "base/outbuf.h"
#include "symbols/jit_function.h"

/* What perf calls such files, and so what dwell does. */
#define JIT_IMAGE_PATTERN "*/jitted-[0-9]*-[0-9]*.so"

enum {
	JIT_IMAGE_CODE_AT = 128
};

struct jit_image {
	struct outbuf bytes;
	struct build_id id;
	/* The code, and the unwind tables if the runtime kept room for them after it. */
	uint64_t mapped_size;
};

bool jit_has_unwind_tables(const struct jit_function *function);
/* False if the function is too large to be real. Otherwise the caller frees `bytes`. */
bool jit_image_make(const struct jit_function *function, struct jit_image *image);
