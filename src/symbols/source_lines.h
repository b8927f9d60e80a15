/* Source lines and inlined calls, from DWARF, Go's table and jitdumps. Thread-safe; results live as
 * long as the tables. */
#pragma once

#include "base/reporter.h"
#include "symbols/binary.h"

struct source_site {
	const char *function; /* NULL if unknown */
	const char *file;     /* the whole path; NULL if unknown */
	uint32_t line;	      /* 0 if unknown */
};

/* Innermost first. All but the last were inlined; each later line is that of a call. */
struct source_sites {
	const struct source_site *items;
	size_t count;
};

struct source_lines *source_lines_new(const struct symbol_options *options,
				      const struct reporter *reporter);
void source_lines_free(struct source_lines *lines);
/* `address` is as for binary_symbol(). Empty if nothing is known. Ask once per address. */
struct source_sites source_lines_find(struct source_lines *lines, struct binary *binary,
				      uint64_t address);
/* In JIT code, where the address alone does not tell the function. `symbol` may be NULL. */
struct source_sites source_lines_find_in_jit(struct source_lines *lines, struct binary *binary,
					     const struct symbol *symbol, uint64_t address);
/* As source_lines_find(), the sites with their functions alone, which spares reading the line
 * tables. */
struct source_sites source_lines_find_functions(struct source_lines *lines, struct binary *binary,
						uint64_t address);
