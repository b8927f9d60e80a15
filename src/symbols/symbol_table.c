#include "symbols/symbol_table.h"

#include <stdatomic.h>

#include "base/bisect.h"
#include "base/radix.h"
#include "symbols/aliases.h"

static bool is_sorted(const symbol_rows *rows)
{
	for (size_t i = 1; i < rows->count; i++)
		if (rows->items[i].start < rows->items[i - 1].start)
			return false;
	return true;
}

/* Stably, as the choice among aliases needs. */
static void sort_rows(symbol_rows *rows)
{
	if (is_sorted(rows))
		return;

	autofree struct symbol_row *unsorted = rows->items;
	autofree uint64_t *starts = xreallocarray(NULL, rows->count, sizeof(*starts));
	autofree uint32_t *order = xreallocarray(NULL, rows->count, sizeof(*order));

	for (uint32_t i = 0; i < rows->count; i++) {
		starts[i] = unsorted[i].start;
		order[i] = i;
	}
	radix_sort(starts, order, rows->count);
	rows->items = xreallocarray(NULL, rows->count, sizeof(*unsorted));
	rows->capacity = rows->count;
	for (size_t i = 0; i < rows->count; i++)
		rows->items[i] = unsorted[order[i]];
}

void symbol_table_finish(struct symbol_table *table)
{
	struct open_row {
		uint64_t end;
		uint32_t number;
	};
	VEC(struct open_row) open = { 0 };
	size_t count = table->rows.count;
	uint64_t furthest = 0;

	sort_rows(&table->rows);
	for (size_t i = 0; i < count; i++) {
		struct symbol_row *row = &table->rows.items[i];
		uint64_t next = i + 1 < count ? row[1].start : UINT64_MAX;

		if (!row->has_size)
			row->end = MIN(row->end, next);
		furthest = MAX(furthest, row->end);
		if (next == row->start)
			continue;
		while (open.count && vec_last(&open).end <= row->start)
			open.count--;
		row->outer = open.count ? vec_last(&open).number : 0;
		if (furthest > next)
			vec_push(&open, (struct open_row){ furthest, (uint32_t)i + 1 });
		furthest = 0;
	}
	vec_free(&open);
	table->chosen = xcalloc(count, sizeof(*table->chosen));
}

const struct symbol *symbol_publish(_Atomic(struct symbol *) *slot, struct symbol *made)
{
	struct symbol *known = NULL;

	if (atomic_compare_exchange_strong(slot, &known, made))
		return made;
	free(made);
	return known;
}

static const struct symbol *symbol_at(const struct symbol_table *table, size_t last)
{
	const struct symbol *known = atomic_load(&table->chosen[last]);
	const struct symbol_row *rows = table->rows.items;
	size_t first = last;

	if (likely(known))
		return known;
	while (first && rows[first - 1].start == rows[last].start)
		first--;
	return symbol_publish(&table->chosen[last],
			      symbol_of_aliases(table, &rows[first], last + 1 - first));
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t begun = bisect(i, 0, table->rows.count,
			      table->rows.items[i].start <= address - table->bias);

	for (size_t number = begun; number; number = table->rows.items[number - 1].outer) {
		const struct symbol *symbol = symbol_at(table, number - 1);

		if (address - symbol->start < symbol->end - symbol->start)
			return symbol;
	}
	return NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	for (size_t i = 0; table->chosen && i < table->rows.count; i++)
		free(atomic_load_explicit(&table->chosen[i], memory_order_relaxed));
	free((void *)table->chosen);
	table->chosen = NULL;
	vec_free(&table->rows);
}
