/* One column of one row group: its pages, its dictionary and its statistics. */
#pragma once

#include <zstd.h>

#include "query/parquet/thrift.h"
#include "query/tables/table.h"

/* Working room, which the columns of any number of files share. One thread at a time. */
struct parquet_room {
	ZSTD_CCtx *compressor;
	struct outbuf levels, page, compressed;
	uint64_t present[CHUNK_ROWS], words[CHUNK_ROWS];
};

struct parquet_room *parquet_room_new(void);
void parquet_room_free(struct parquet_room *room);

/* All zeros is an empty one. */
struct parquet_column {
	struct outbuf pages;
	uint64_t uncompressed_size, row_count, null_count;
	struct key_range range; /* of the numbers that are not in the dictionary */
	VEC(uint64_t) dictionary;
	struct intmap indexes; /* by value: its place in the dictionary, plus 1 */
	size_t text_size;      /* of the dictionary */
	bool has_left_dictionary;
};

/* Makes a page of the table's chunk. */
void parquet_column_add(struct parquet_column *self, const struct sql_table *table,
			const struct sql_column *column, struct parquet_room *room);

/* Where a column goes when its row group ends. */
struct parquet_output {
	struct outbuf *data;
	uint64_t offset; /* in the file, of the end of `data` */
	struct outbuf *metadata;
	uint64_t uncompressed_size;
};

/* Appends its pages and its ColumnChunk, and leaves it empty. */
void parquet_column_end(struct parquet_column *self, const struct sql_table *table,
			const struct sql_column *column, struct parquet_room *room,
			struct parquet_output *output);
void parquet_column_free(struct parquet_column *self);

/* Appends its SchemaElement. */
void parquet_describe_column(struct outbuf *out, const struct sql_column *column);
