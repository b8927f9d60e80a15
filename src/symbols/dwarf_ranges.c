#include "symbols/dwarf_ranges.h"

#include "base/bisect.h"

enum {
	LAST_TOMBSTONE = 1 /* linkers move discarded code to address 0, or 1 in range lists */
};

void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint32_t owner)
{
	if (start <= LAST_TOMBSTONE)
		table->discarded_end = MAX(table->discarded_end, end);
	else if (start < end)
		vec_push(&table->ranges, (struct code_range){ start, end, owner });
}

bool range_table_add_entry(struct range_table *table, Dwarf_Die *entry, uint32_t owner)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(entry, next, &base, &start, &end)) > 0)
		range_table_add(table, start, end, owner);
	return next == 0;
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(b->end, a->end);
}

void range_table_finish(struct range_table *table)
{
	vec_sort(&table->ranges, by_start);
	for (uint32_t i = 0; i < table->ranges.count; i++) {
		uint32_t open = i;

		while (open && table->ranges.items[open - 1].end <= table->ranges.items[i].start)
			open = table->ranges.items[open - 1].open;
		table->ranges.items[i].open = open;
	}
}

uint32_t range_table_find(const struct range_table *table, uint64_t address)
{
	size_t begun = bisect(i, 0, table->ranges.count, table->ranges.items[i].start <= address);
	uint32_t owner = NO_OWNER;

	for (size_t at = begun; at; at = table->ranges.items[at - 1].open) {
		const struct code_range *range = &table->ranges.items[at - 1];

		if (address < range->end && (owner == NO_OWNER || range->owner > owner))
			owner = range->owner;
	}
	return owner;
}

void range_table_free(struct range_table *table)
{
	vec_free(&table->ranges);
}
