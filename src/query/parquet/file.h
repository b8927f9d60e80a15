/* One table as one Parquet file. The caller takes the bytes from `ready` as they come. */
#pragma once

#include "query/parquet/column.h"

struct parquet_file {
	const struct sql_table *table;
	struct parquet_column *columns;
	struct outbuf ready;
	uint64_t size;		  /* of all that has been ready */
	struct outbuf row_groups; /* their metadata */
	uint64_t row_group_count, row_count, open_rows;
};

void parquet_file_begin(struct parquet_file *file, const struct sql_table *table);
/* Takes the table's chunk. */
struct error *parquet_file_add(struct parquet_file *file, struct parquet_room *room);
void parquet_file_end(struct parquet_file *file, struct parquet_room *room);
void parquet_file_free(struct parquet_file *file);
