/* The two files in which JIT compilers describe their code. Both parsers copy the names. */
#pragma once

#include "base/outbuf.h"
#include "symbols/jit_table.h"

/* Lines of "START SIZE NAME". It has no times: a later line covers an earlier. Alters `text`. */
struct error *perf_map_parse(struct outbuf *text, struct jit_table *table);

/*
 * Adds every whole record, and fails at the first damaged one; a last one that is cut short is
 * not damage, since the compiler may have been killed. Sets `counts_cycles` if the times are the
 * processor's own.
 */
struct error *jitdump_parse(struct bytes file, bool keep_mangled, struct jit_table *table,
			    bool *counts_cycles);
