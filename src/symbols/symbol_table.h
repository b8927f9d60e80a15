/*
 * Symbols by address. Loading only sorts: the choice among aliases and demangling wait for the
 * first lookup that lands on them. Lookups take no lock. All zeros is an empty table.
 */
#pragma once

#include "base/bisect.h"
#include "base/vec.h"
#include "symbols/binary.h"

struct symbol_row {
	uint64_t start;
	uint64_t end;	  /* of a row with no size, how far it may reach at most */
	const char *name; /* borrowed */
	uint32_t outer;	  /* set by the table: 1 + the index of a row that encloses this one */
	uint8_t binding;
	bool has_size : 1, is_plt_entry : 1, is_function : 1;
	bool was_global : 1; /* before the link, whatever its binding is now */
};

typedef VEC(struct symbol_row) symbol_rows;

struct symbol_table {
	symbol_rows rows;
	uint64_t bias; /* added to the rows' addresses */
	bool keep_mangled;
	enum alias_rule aliases;
	bool has_folding_linker;
	_Atomic(struct symbol *) *chosen; /* by the last row of each address */
};

/* Fills an empty slot with `made`, or frees that if another thread was first. */
const struct symbol *symbol_publish(_Atomic(struct symbol *) *slot, struct symbol *made);

/* How many of the sorted addresses are at most `address`. */
static inline size_t count_up_to(const uint64_t *addresses, size_t count, uint64_t address)
{
	return bisect(i, 0, count, addresses[i] <= address);
}

/* Call once, after adding the rows. A row with no size then ends where the next one starts. */
void symbol_table_finish(struct symbol_table *table);
/* The innermost symbol that covers the address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_free(struct symbol_table *table);
