/* The two files in which JIT compilers describe their code. Both parsers copy the names. */
#pragma once

#include "base/outbuf.h"
#include "symbols/jit_table.h"

/* Lines of "START SIZE NAME". It has no times: a later line covers an earlier. Alters `text`. */
struct error *perf_map_parse(struct outbuf *text, struct jit_table *table);

struct jitdump_clock {
	bool counts_cycles;   /* its times are the processor's own */
	uint64_t opened;      /* the header's time */
	uint64_t first, last; /* of its loads and moves */
};

/*
 * Adds every whole record, and fails at the first damaged one; a last one that is cut short is
 * not damage, since the compiler may have been killed.
 */
struct error *jitdump_parse(struct bytes file, bool keep_mangled, struct jit_table *table,
			    struct jitdump_clock *clock);
