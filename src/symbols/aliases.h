/*
 * Several names for one address. Most are one function's, of which one is shown. Others are of
 * functions that the compiler or linker folded into one body: nothing tells which ran, so all
 * count.
 */
#pragma once

#include "symbols/symbol_table.h"

/* Between the names of folded functions. */
#define FOLDED_SEPARATOR " or "

/* Of `count` rows with one start. The symbol and the names that it does not borrow are one block.
 */
struct symbol *symbol_of_aliases(const struct symbol_table *table, const struct symbol_row *rows,
				 size_t count);
