#include "query/sql/order.h"

#include "base/bisect.h"
#include "base/radix.h"

enum {
	SAMPLED_ROWS = 1024
};

struct sorted_rows {
	const struct stored_table *table;
	struct ordering ordering;
	uint32_t *text_starts; /* see text_starts() */
	uint32_t rows[];
};

void orders_free(struct orders *orders)
{
	free(orders->text_ranks);
	vec_each(index, &orders->indexes) {
		free((*index)->text_starts);
		free(*index);
	}
	vec_free(&orders->indexes);
	intmap_free(&orders->varieties);
}

static int compare_texts(const void *a, const void *b)
{
	return text_compare(*(const struct text *const *)a, *(const struct text *const *)b);
}

static const uint32_t *text_ranks(struct orders *orders)
{
	if (likely(orders->text_ranks))
		return orders->text_ranks;

	const struct texts *texts = &orders->store->tables->texts;
	size_t count = texts->by_id.count;
	autofree struct text **sorted = xmemdup(texts->by_id.items, count * sizeof(void *));

	qsort(sorted, count, sizeof(void *), compare_texts);
	orders->text_ranks = xcalloc(count, sizeof(uint32_t));
	for (uint32_t rank = 0; rank < count; rank++)
		orders->text_ranks[sorted[rank]->id] = rank;
	return orders->text_ranks;
}

uint64_t orders_text_key(struct orders *orders, const struct text *text)
{
	return text_ranks(orders)[text->id];
}

/* NULL unless the column holds text. */
static const uint32_t *ranks_for(struct orders *orders, const struct stored_table *table,
				 size_t column)
{
	return table->table->columns.items[column].type == TYPE_TEXT ? text_ranks(orders) : NULL;
}

static inline uint64_t key_at(const struct stored_column *column, const uint32_t *ranks,
			      uint32_t row)
{
	uint64_t key = stored_key(column, row);

	return ranks ? ranks[key] : key;
}

void orders_sort(struct orders *orders, const struct stored_table *table,
		 const struct ordering *ordering, uint32_t *rows, size_t count)
{
	if (count < 2)
		return;

	autofree uint64_t *keys = xreallocarray(NULL, count, sizeof(*keys));

	for (size_t term = ordering->count; term--;) {
		const struct stored_column *column = &table->columns[ordering->terms[term].column];
		const uint32_t *ranks = ranks_for(orders, table, ordering->terms[term].column);
		uint64_t flip = ordering->terms[term].is_descending ? UINT64_MAX : 0;

		for (size_t i = 0; i < count; i++)
			keys[i] = (column->has_nulls && stored_is_null(column, rows[i])
					   ? 0
					   : key_at(column, ranks, rows[i])) ^
				  flip;
		radix_sort(keys, rows, count);
		if (!column->has_nulls)
			continue;
		for (size_t i = 0; i < count; i++)
			keys[i] = !stored_is_null(column, rows[i]) ^ flip;
		radix_sort(keys, rows, count);
	}
}

const uint32_t *orders_index(struct orders *orders, const struct stored_table *table,
			     const struct ordering *ordering)
{
	vec_each(known, &orders->indexes)
		if ((*known)->table == table &&
		    !memcmp(&(*known)->ordering, ordering, sizeof(*ordering)))
			return (*known)->rows;

	struct sorted_rows *index = xmalloc(sizeof(*index) + table->row_count * sizeof(uint32_t));

	index->table = table;
	index->ordering = *ordering;
	index->text_starts = NULL;
	for (uint32_t row = 0; row < table->row_count; row++)
		index->rows[row] = row;
	orders_sort(orders, table, ordering, index->rows, table->row_count);
	vec_push(&orders->indexes, index);
	return index->rows;
}

static int compare_row(struct orders *orders, const struct stored_table *table,
		       const struct ordering *ordering, uint32_t row, const uint64_t *keys,
		       size_t key_count)
{
	for (size_t i = 0; i < key_count; i++) {
		size_t column = ordering->terms[i].column;

		if (stored_is_null(&table->columns[column], row))
			return -1;

		uint64_t key =
			key_at(&table->columns[column], ranks_for(orders, table, column), row);

		if (key != keys[i])
			return ORDER(key, keys[i]);
	}
	return 0;
}

/* For each rank of a text and one more, how many rows of an index that starts with text are lower.
 */
static const uint32_t *text_starts(struct orders *orders, struct sorted_rows *index)
{
	if (likely(index->text_starts))
		return index->text_starts;

	const struct stored_column *column =
		&index->table->columns[index->ordering.terms[0].column];
	const uint32_t *ranks = text_ranks(orders);
	size_t count = orders->store->tables->texts.by_id.count;
	uint32_t *starts = xcalloc(count + 1, sizeof(*starts));

	for (uint32_t row = 0; row < index->table->row_count; row++)
		starts[stored_is_null(column, row) ? 0 : key_at(column, ranks, row) + 1]++;
	for (size_t rank = 1; rank <= count; rank++)
		starts[rank] += starts[rank - 1];
	return index->text_starts = starts;
}

size_t orders_search(struct orders *orders, const struct stored_table *table,
		     const struct ordering *ordering, const uint32_t *index, const uint64_t *keys,
		     size_t key_count, bool past)
{
	size_t low = 0, high = table->row_count;

	/* Tables are joined by their ids, which are text, and so need no search. */
	if (key_count && ranks_for(orders, table, ordering->terms[0].column)) {
		if (keys[0] >= orders->store->tables->texts.by_id.count)
			return high;

		const uint32_t *starts =
			text_starts(orders, container_of(index, struct sorted_rows, rows[0]));

		if (key_count == 1)
			return starts[keys[0] + past];
		low = starts[keys[0]];
		high = starts[keys[0] + 1];
	}
	return bisect(i, low, high,
		      compare_row(orders, table, ordering, index[i], keys, key_count) < past);
}

/* Values that mostly repeat in a sample have mostly been seen; others grow with the table. */
static size_t guess_variety(const struct stored_table *table, const struct stored_column *column)
{
	uint64_t keys[SAMPLED_ROWS];
	size_t count = MIN(table->row_count, SAMPLED_ROWS), distinct = 1;

	for (size_t i = 0; i < count; i++) {
		uint64_t stride = table->row_count / count;

		keys[i] = stored_key(column, (uint32_t)(i * stride + hash_mix(0, i) % stride));
	}
	radix_sort(keys, NULL, count);
	for (size_t i = 1; i < count; i++)
		distinct += keys[i] != keys[i - 1];
	return distinct * 10 > count * 9 ? MAX(table->row_count / 2, distinct) : distinct;
}

double orders_variety(struct orders *orders, const struct stored_table *table, size_t column)
{
	const struct stored_column *stored = &table->columns[column];
	uintptr_t variety = (uintptr_t)intmap_get(&orders->varieties, (uintptr_t)stored);

	if (!variety) {
		variety = guess_variety(table, stored);
		intmap_put(&orders->varieties, (uintptr_t)stored, (void *)variety);
	}
	return (double)variety;
}
