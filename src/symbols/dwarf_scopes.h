/* The functions of one unit and the calls inlined into them, read in a single walk. */
#pragma once

#include "symbols/dwarf_ranges.h"

struct scope {
	Dwarf_Die entry;
	uint32_t host;	      /* what it was inlined into, or NO_OWNER */
	const char *function; /* left for the owner of the table to fill */
};

/* All zeros is an empty one. */
struct scope_table {
	VEC(struct scope) scopes; /* each after its host */
	struct range_table code;
};

/* False, with the table left empty, if the unit is damaged. */
bool scope_table_read(struct scope_table *table, Dwarf_Die *unit);
void scope_table_free(struct scope_table *table);

/* The linkage name if there is one, or else the plain name, or NULL. */
const char *scope_name(struct scope *scope);
