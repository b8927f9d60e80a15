/* The text of /proc/kallsyms or System.map, as rows for the kernel and each module. */
#pragma once

#include "base/outbuf.h"
#include "symbols/symbol_table.h"

enum {
	LONGEST_KALLSYMS = 1 << 28
};

/* A run of consecutive lines of one module. */
struct kallsyms_module {
	const char *name; /* in its brackets */
	size_t first, count;
	uint64_t lowest_code; /* UINT64_MAX if the run has no function */
};

/* All zeros, with `text` then filled, is ready to parse. Names point into the text. */
struct kallsyms {
	struct outbuf text;
	symbol_rows kernel, module_rows;
	VEC(struct kallsyms_module) modules;
	bool has_addresses; /* the kernel shows zeros to a reader who may not know them */
	bool is_cut;	    /* it stops early, and what that left in doubt is dropped */
};

/* The first of that name, or NULL. */
const struct symbol_row *symbol_row_named(const symbol_rows *rows, const char *name);
/* Passes over lines that are not symbols. */
struct error *kallsyms_parse(struct kallsyms *kallsyms);
void kallsyms_move_modules(struct kallsyms *kallsyms, uint64_t distance);
/* Appends a module's rows, and returns the address of its first function or UINT64_MAX. */
uint64_t kallsyms_module_rows(const struct kallsyms *kallsyms, const char *name, symbol_rows *rows);
void kallsyms_free(struct kallsyms *kallsyms);
