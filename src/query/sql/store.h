/* The wanted columns in memory, each chunk in as few bytes a row as its range of values allows. */
#pragma once

#include "query/tables/table.h"

struct stored_chunk {
	uint64_t least_key;
	const void *offsets;  /* from that key */
	const uint8_t *nulls; /* a bit a row; NULL if there are none */
	uint8_t width;	      /* 0, 1, 2, 4 or 8 */
};

struct stored_column {
	VEC(struct stored_chunk) chunks;
	bool has_nulls;
};

struct stored_table {
	const struct sql_table *table;
	struct stored_column *columns;
	uint32_t row_count;
};

struct store {
	struct destination destination;
	const struct sql_tables *tables;
	struct stored_table *stored; /* by the table's index */
	struct arena arena;
};

/* Once all the tables have been declared. */
void store_init(struct store *store, const struct sql_tables *tables);
/* Safe on all zeros. */
void store_free(struct store *store);

static inline bool stored_is_null(const struct stored_column *column, uint32_t row)
{
	const uint8_t *nulls = column->chunks.items[row / CHUNK_ROWS].nulls;

	return nulls && nulls[row % CHUNK_ROWS / 8] >> row % 8 & 1;
}

/* See key_of_value(). That of a text is its id. */
static inline uint64_t stored_key(const struct stored_column *column, uint32_t row)
{
	const struct stored_chunk *chunk = &column->chunks.items[row / CHUNK_ROWS];
	uint32_t at = row % CHUNK_ROWS;

	switch (chunk->width) {
	case 0:
		return chunk->least_key;
	case 1:
		return chunk->least_key + ((const uint8_t *)chunk->offsets)[at];
	case 2:
		return chunk->least_key + ((const uint16_t *)chunk->offsets)[at];
	case 4:
		return chunk->least_key + ((const uint32_t *)chunk->offsets)[at];
	default:
		return chunk->least_key + ((const uint64_t *)chunk->offsets)[at];
	}
}
