/* Address ranges of debugging entries, which may nest or overlap, in one flat table. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vec.h"

#define NO_OWNER UINT32_MAX

struct code_range {
	uint64_t start, end;
	uint32_t owner;
	uint32_t open; /* the last earlier range that may reach past `start`, plus one */
};

/* All zeros is an empty one. */
struct range_table {
	VEC(struct code_range) ranges;
	uint64_t discarded_end; /* of the longest range that the linker moved to address 0 */
};

/* Ignores code that the linker discarded. */
void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint32_t owner);
/* False if the entry's ranges are damaged. */
bool range_table_add_entry(struct range_table *table, Dwarf_Die *entry, uint32_t owner);
/* Call once, between adding and finding. */
void range_table_finish(struct range_table *table);
/* The highest owner of a range that holds the address, or NO_OWNER. */
uint32_t range_table_find(const struct range_table *table, uint64_t address);
void range_table_free(struct range_table *table);
