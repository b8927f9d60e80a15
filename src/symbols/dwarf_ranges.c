#include "symbols/dwarf_ranges.h"

#include "base/bisect.h"
#include "base/radix.h"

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

static void sort_by_start(struct range_table *table)
{
	size_t count = table->ranges.count;

	if (count < 2)
		return;

	autofree struct code_range *unsorted =
		xmemdup(table->ranges.items, count * sizeof(*unsorted));
	autofree uint64_t *starts = xreallocarray(NULL, count, sizeof(*starts));
	autofree uint32_t *order = xreallocarray(NULL, count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++) {
		starts[i] = unsorted[i].start;
		order[i] = i;
	}
	radix_sort(starts, order, count);
	for (size_t i = 0; i < count; i++)
		table->ranges.items[i] = unsorted[order[i]];
}

void range_table_finish(struct range_table *table)
{
	sort_by_start(table);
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
