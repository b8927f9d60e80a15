#include "query/tables/held_rows.h"

struct held_column {
	uint32_t null_count;
	uint32_t value_count; /* 1 if all are equal */
};

static struct error *write_chunk(struct spool *spool, const struct sql_table *table)
{
	size_t count = table->count;

	TRY(spool_write(spool, &count, sizeof(count)));
	vec_each(column, &table->columns) {
		if (!column->values)
			continue;

		struct held_column head = { (uint32_t)column->null_count, (uint32_t)count };

		if (count && (head.null_count == count || are_all_equal(column->values, count)))
			head.value_count = 1;
		TRY(spool_write(spool, &head, sizeof(head)));
		TRY(spool_write(spool, column->values, head.value_count * sizeof(uint64_t)));
		TRY(spool_write(spool, column->is_null, head.null_count ? count : 0));
	}
	return NULL;
}

static struct error *read_chunk(struct spool *spool, struct sql_table *table)
{
	TRY(spool_read(spool, &table->count, sizeof(table->count)));
	vec_each(column, &table->columns) {
		struct held_column head;

		if (!column->values)
			continue;
		TRY(spool_read(spool, &head, sizeof(head)));
		TRY(spool_read(spool, column->values, head.value_count * sizeof(uint64_t)));
		for (size_t i = head.value_count; i < table->count; i++)
			column->values[i] = column->values[0];
		memset(column->is_null, 0, CHUNK_ROWS);
		TRY(spool_read(spool, column->is_null, head.null_count ? table->count : 0));
		column->null_count = head.null_count;
	}
	return NULL;
}

static struct error *take_chunk(struct destination *destination, const struct sql_table *table)
{
	struct held_rows *held = container_of(destination, struct held_rows, destination);

	return table == held->table ? write_chunk(&held->chunks, table)
				    : held->real->take_chunk(held->real, table);
}

void held_rows_start(struct held_rows *held, struct filler *filler)
{
	*held = (struct held_rows){ { take_chunk },
				    filler->tables->destination,
				    filler,
				    filler_table(filler, TABLE_SAMPLES) };
	if (row_wants(held->table, SAMPLE_FUNCTION))
		filler->tables->destination = &held->destination;
}

static void name_functions(struct held_rows *held, struct sql_table *table)
{
	struct sql_column *column = &table->columns.items[SAMPLE_FUNCTION];

	for (size_t i = 0; column->values && i < table->count; i++) {
		if (column->is_null[i] || !(column->values[i] & TOP_BIT))
			continue;

		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		const struct frame *frame = (void *)(uintptr_t)(column->values[i] ^ TOP_BIT);

		column->values[i] = filler_named_frame(held->filler, frame)->name->id;
	}
}

/* Through the table's own columns, so its last rows are held too, and then come back. */
static struct error *hand_on_chunks(struct held_rows *held)
{
	TRY(write_chunk(&held->chunks, held->table));
	for (;;) {
		TRY(read_chunk(&held->chunks, held->table));
		if (!spool_left(&held->chunks))
			return NULL;
		name_functions(held, held->table);
		TRY(held->real->take_chunk(held->real, held->table));
	}
}

struct error *held_rows_release(struct held_rows *held, struct error *error)
{
	held->filler->tables->destination = held->real;
	if (!error && spool_left(&held->chunks))
		error = hand_on_chunks(held);
	if (!error)
		name_functions(held, held->table);
	spool_free(&held->chunks);
	return error;
}
