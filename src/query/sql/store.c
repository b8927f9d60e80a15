#include "query/sql/store.h"

/* Also gives each null a value that another row has, so that it does not widen the range. */
static const uint8_t *keep_nulls(struct store *store, const struct sql_column *column, size_t count)
{
	uint8_t *nulls = arena_alloc(&store->arena, (count + 7) / 8);
	const bool *present = memchr(column->is_null, false, count);
	uint64_t filling = present ? column->values[present - column->is_null] : 0;

	for (size_t i = 0; i < count; i++) {
		nulls[i / 8] |= (uint8_t)(column->is_null[i] << i % 8);
		column->values[i] = column->is_null[i] ? filling : column->values[i];
	}
	return nulls;
}

static uint8_t width_of(uint64_t span)
{
	if (span > UINT16_MAX)
		return span > UINT32_MAX ? 8 : 4;
	return span > UINT8_MAX ? 2 : span > 0;
}

static const void *keep_offsets(struct store *store, const struct sql_column *column, size_t count,
				const struct stored_chunk *chunk)
{
	void *offsets = arena_alloc(&store->arena, count * chunk->width);

	for (size_t i = 0; i < count; i++) {
		uint64_t offset = key_of_value(column->type, column->values[i]) - chunk->least_key;

		if (chunk->width == 1)
			((uint8_t *)offsets)[i] = (uint8_t)offset;
		else if (chunk->width == 2)
			((uint16_t *)offsets)[i] = (uint16_t)offset;
		else if (chunk->width == 4)
			((uint32_t *)offsets)[i] = (uint32_t)offset;
		else
			((uint64_t *)offsets)[i] = offset;
	}
	return offsets;
}

static void keep_chunk(struct store *store, struct stored_column *stored,
		       const struct sql_column *column, size_t count)
{
	const uint8_t *nulls = column->null_count ? keep_nulls(store, column, count) : NULL;
	struct key_range range = key_range_of(column->type, column->values, count);
	struct stored_chunk chunk = { range.least, .nulls = nulls,
				      .width = width_of(range.greatest - range.least) };

	if (chunk.width)
		chunk.offsets = keep_offsets(store, column, count, &chunk);
	vec_push(&stored->chunks, chunk);
	stored->has_nulls |= nulls != NULL;
}

static struct error *take_chunk(struct destination *destination, const struct sql_table *table)
{
	struct store *store = container_of(destination, struct store, destination);
	struct stored_table *stored = &store->stored[table->index];

	if (table->count > INT32_MAX - stored->row_count)
		return error_new("%s has over 2^31 rows, which is the limit; 'dwell data convert "
				 "--to-parquet' has none",
				 table->name);
	for (size_t i = 0; i < table->columns.count; i++)
		if (row_wants(table, i))
			keep_chunk(store, &stored->columns[i], &table->columns.items[i],
				   table->count);
	stored->row_count += (uint32_t)table->count;
	return NULL;
}

void store_init(struct store *store, const struct sql_tables *tables)
{
	*store = (struct store){ { take_chunk },
				 tables,
				 xcalloc(tables->list.count, sizeof(*store->stored)) };
	vec_each(table, &tables->list)
		store->stored[(*table)->index] =
			(struct stored_table){ *table, xcalloc((*table)->columns.count,
							       sizeof(struct stored_column)) };
}

void store_free(struct store *store)
{
	for (size_t i = 0; store->stored && i < store->tables->list.count; i++) {
		struct stored_table *stored = &store->stored[i];

		for (size_t column = 0; column < stored->table->columns.count; column++)
			vec_free(&stored->columns[column].chunks);
		free(stored->columns);
	}
	free(store->stored);
	arena_free(&store->arena);
}
