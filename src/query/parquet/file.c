/* The numbers of fields here are those of parquet.thrift in apache/parquet-format. */
#include "query/parquet/file.h"

#include "query/parquet/encodings.h"

#define MAGIC "PAR1"
#define WRITER "dwell version " DWELL_VERSION

enum {
	ROW_GROUP_ROWS = 32 * CHUNK_ROWS,
	ROW_GROUP_TEXT = 32 << 20,
	MOST_PAGE_TEXT = 1 << 30, /* a page's size must fit 31 bits */
};

void parquet_file_begin(struct parquet_file *file, const struct sql_table *table)
{
	*file = (struct parquet_file){ table,
				       xcalloc(table->columns.count, sizeof(*file->columns)) };
}

static void write_magic_once(struct parquet_file *file)
{
	if (file->size)
		return;
	out_text(&file->ready, MAGIC);
	file->size = strlen(MAGIC);
}

static void end_row_group(struct parquet_file *file, struct parquet_room *room)
{
	const struct sql_table *table = file->table;
	struct thrift group = { &file->row_groups };

	write_magic_once(file);

	struct parquet_output output = { &file->ready, file->size, &file->row_groups };

	thrift_list(&group, 1, THRIFT_STRUCT, table->columns.count);
	for (size_t i = 0; i < table->columns.count; i++)
		parquet_column_end(&file->columns[i], table, &table->columns.items[i], room,
				   &output);
	thrift_i64(&group, 2, output.uncompressed_size);
	thrift_i64(&group, 3, file->open_rows);
	thrift_i64(&group, 5, file->size);
	thrift_i64(&group, 6, output.offset - file->size);
	thrift_end(&group);
	file->size = output.offset;
	file->row_group_count++;
	file->row_count += file->open_rows;
	file->open_rows = 0;
}

struct error *parquet_file_add(struct parquet_file *file, struct parquet_room *room)
{
	const struct sql_table *table = file->table;
	size_t text_size = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		parquet_column_add(&file->columns[i], table, &table->columns.items[i], room);
		text_size += file->columns[i].text_size;
	}
	if (text_size > MOST_PAGE_TEXT)
		return error_new("%d rows of %s hold over 1 GiB of text, which is the limit",
				 CHUNK_ROWS, table->name);
	file->open_rows += table->count;
	if (file->open_rows >= ROW_GROUP_ROWS || text_size >= ROW_GROUP_TEXT)
		end_row_group(file, room);
	return NULL;
}

static void write_schema(const struct sql_table *table, struct thrift *footer)
{
	struct thrift root = { footer->out };

	thrift_list(footer, 2, THRIFT_STRUCT, 1 + table->columns.count);
	thrift_binary(&root, 4, table->name, strlen(table->name));
	thrift_i32(&root, 5, table->columns.count);
	thrift_end(&root);
	vec_each(column, &table->columns)
		parquet_describe_column(footer->out, column);
}

/* Without these, readers may not trust the statistics. */
static void write_column_orders(const struct sql_table *table, struct thrift *footer)
{
	thrift_list(footer, 7, THRIFT_STRUCT, table->columns.count);
	for (size_t i = 0; i < table->columns.count; i++) {
		struct thrift order = { footer->out };

		thrift_empty_struct(&order, 1);
		thrift_end(&order);
	}
}

void parquet_file_end(struct parquet_file *file, struct parquet_room *room)
{
	struct outbuf *out = &file->ready;
	struct thrift footer = { out };

	write_magic_once(file);
	if (file->open_rows)
		end_row_group(file, room);

	size_t start = out->size;

	thrift_i32(&footer, 1, 1);
	write_schema(file->table, &footer);
	thrift_i64(&footer, 3, file->row_count);
	thrift_list(&footer, 4, THRIFT_STRUCT, file->row_group_count);
	out_bytes(out, file->row_groups.data, file->row_groups.size);
	thrift_binary(&footer, 6, WRITER, strlen(WRITER));
	write_column_orders(file->table, &footer);
	thrift_end(&footer);
	out_le32(out, (uint32_t)(out->size - start));
	out_text(out, MAGIC);
	file->size += out->size - start;
}

void parquet_file_free(struct parquet_file *file)
{
	for (size_t i = 0; i < file->table->columns.count; i++)
		parquet_column_free(&file->columns[i]);
	free(file->columns);
	outbuf_free(&file->ready);
	outbuf_free(&file->row_groups);
}
