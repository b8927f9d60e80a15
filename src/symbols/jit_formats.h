/* The jitdump format, in which JIT compilers describe their code. Only the names are copied. */
#pragma once

#include "symbols/jit_table.h"

struct jitdump_clock {
	bool counts_cycles;   /* its times are the processor's own */
	uint64_t opened;      /* the header's time */
	uint64_t first, last; /* of its loads and moves */
};

/*
 * Adds every whole record, and fails at the first damaged one; a last one that is cut short is
 * not damage, since the compiler may have been killed. It starts at the offset `*place`, or
 * with the first record if that is 0, and leaves there where to go on once the file has grown.
 */
struct error *jitdump_parse(struct bytes file, size_t *place, bool keep_mangled,
			    struct jit_table *table, struct jitdump_clock *clock);
