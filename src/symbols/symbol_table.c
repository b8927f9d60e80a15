#include "symbols/symbol_table.h"

#include <stdatomic.h>

#include "base/radix.h"
#include "base/text.h"
#include "symbols/demangle.h"

static const char plt_suffix[] = "@plt";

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

/* The symbol and the names that it does not borrow are one allocation. */
static struct symbol *symbol_of_row(const struct symbol_table *table, const struct symbol_row *row)
{
	autofree char *plain = table->keep_mangled ? NULL : demangle(row->name);
	const char *suffix = row->is_plt_entry ? plt_suffix : "";
	size_t room = (plain ? strlen(plain) + sizeof(plt_suffix) : 0) +
		      (row->is_plt_entry ? strlen(row->name) + sizeof(plt_suffix) : 0);
	struct symbol *symbol = xmalloc(sizeof(*symbol) + room);
	char *text = (char *)(symbol + 1);

	*symbol = (struct symbol){ .start = row->start + table->bias,
				   .end = MAX(row->start, row->end) + table->bias,
				   .mangled = row->name,
				   .binding = row->binding,
				   .is_label = !row->has_size };
	if (row->is_plt_entry) {
		symbol->mangled = text;
		text = stpcpy(stpcpy(text, row->name), suffix) + 1;
	}
	if (plain)
		stpcpy(stpcpy(text, plain), suffix);
	symbol->name = plain ? text : symbol->mangled;
	return symbol;
}

/* Whether `a` is the better name for an address, by the preferences that perf's output shows. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	const int preferences[] = {
		ORDER(a->end != a->start, b->end != b->start),
		ORDER(a->binding != STB_WEAK, b->binding != STB_WEAK),
		ORDER(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL),
		ORDER(strspn(b->name, "_"), strspn(a->name, "_")),
		ORDER(strlen(a->name), strlen(b->name)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
		if (preferences[i])
			return preferences[i] > 0;
	return false;
}

/* poll is that of __poll, and calloc that of __libc_calloc. */
static bool is_public_alias(const struct symbol_row *row, const struct symbol_row *inner)
{
	size_t length = strlen(row->name), inner_length = strlen(inner->name);

	return inner->name[0] == '_' && row->name[0] != '_' && row->binding != STB_LOCAL &&
	       row->end == inner->end && length < inner_length &&
	       ends_with(inner->name, row->name) && inner->name[inner_length - length - 1] == '_';
}

static struct symbol *choose_alias(const struct symbol_table *table, size_t last)
{
	const struct symbol_row *rows = table->rows.items;
	struct symbol *best = symbol_of_row(table, &rows[last]);
	size_t first = last, strongest = last;

	for (; first && rows[first - 1].start == rows[last].start; first--) {
		struct symbol *earlier = symbol_of_row(table, &rows[first - 1]);

		if (is_better_alias(best, earlier)) {
			free(earlier);
		} else {
			free(best);
			best = earlier;
			strongest = first - 1;
		}
	}
	if (table->aliases == ALIAS_STRONGEST)
		return best;
	for (size_t i = first; i <= (table->aliases == ALIAS_PUBLIC ? last : strongest); i++)
		if (is_public_alias(&rows[i], &rows[strongest])) {
			free(best);
			return symbol_of_row(table, &rows[i]);
		}
	return best;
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
	return atomic_load(&table->chosen[last])
		       ?: symbol_publish(&table->chosen[last], choose_alias(table, last));
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->rows.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->rows.items[middle].start <= address - table->bias)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t number = low; number; number = table->rows.items[number - 1].outer) {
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
