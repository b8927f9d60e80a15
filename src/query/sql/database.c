/* data convert --to-sqlite */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/output.h"
#include "query/convert.h"
#include "query/sql/nameless.h"
#include "query/sql/unsigned.h"
#include "query/sql/virtual.h"
#include "query/tables/fill.h"

#define INDEXES                                                                                    \
	"CREATE UNIQUE INDEX \"threads by id\" ON threads (thread);"                               \
	"CREATE UNIQUE INDEX \"stacks by id\" ON stacks (stack);"                                  \
	"CREATE UNIQUE INDEX \"frames by stack\" ON frames (stack, depth);"

struct database_writer {
	struct destination destination;
	struct atomic_file file;
	struct nameless_database database;
	struct sql_tables tables;
};

static void writer_free(struct database_writer *writer)
{
	nameless_close(&writer->database);
	atomic_file_close(&writer->file);
	tables_free(&writer->tables);
}

static struct error *check(const struct database_writer *writer, int status)
{
	if (likely(status == SQLITE_OK))
		return NULL;
	errno = writer->database.failure;
	return errno ? error_errno("cannot write %s", writer->file.path)
		     : error_new("cannot write %s: %s", writer->file.path,
				 sqlite3_errmsg(writer->database.connection));
}

static struct error *execute(const struct database_writer *writer, const char *statements)
{
	return check(writer,
		     sqlite3_exec(writer->database.connection, statements, NULL, NULL, NULL));
}

static int bind_cell(sqlite3_stmt *insert, const struct sql_table *table, int index, size_t row)
{
	const struct sql_column *column = &table->columns.items[index];

	if (column->is_null[row])
		return sqlite3_bind_null(insert, index + 1);

	uint64_t value = column->values[row];

	if (column->type == TYPE_INTEGER)
		return sqlite3_bind_int64(insert, index + 1, (int64_t)value);
	if (column->type == TYPE_REAL)
		return sqlite3_bind_double(insert, index + 1, real_of_word(value));
	if (column->type != TYPE_TEXT)
		return bind_unsigned(insert, index + 1, value);

	const struct text *text = table->owner->texts.by_id.items[value];

	return sqlite3_bind_text(insert, index + 1, text->data, (int)text->length, SQLITE_STATIC);
}

static bool is_as_before(const struct sql_column *column, size_t row)
{
	return row && column->is_null[row] == column->is_null[row - 1] &&
	       (column->is_null[row] || column->values[row] == column->values[row - 1]);
}

static int insert_row(sqlite3_stmt *insert, const struct sql_table *table, size_t row)
{
	int status = SQLITE_OK;

	for (int i = 0; !status && i < (int)table->columns.count; i++)
		if (!is_as_before(&table->columns.items[i], row))
			status = bind_cell(insert, table, i, row);
	if (status)
		return status;
	sqlite3_step(insert);
	return sqlite3_reset(insert);
}

static struct error *take_chunk(struct destination *destination, const struct sql_table *table)
{
	struct database_writer *writer =
		container_of(destination, struct database_writer, destination);
	scoped(outbuf_free) struct outbuf text = { 0 };
	sqlite3_stmt *insert = NULL;

	out_printf(&text, "INSERT INTO \"%s\" VALUES (?", table->name);
	for (size_t i = 1; i < table->columns.count; i++)
		out_text(&text, ", ?");
	out_char(&text, ')');

	int status = sqlite3_prepare_v2(writer->database.connection, outbuf_string(&text), -1,
					&insert, NULL);

	for (size_t row = 0; !status && row < table->count; row++)
		status = insert_row(insert, table, row);

	struct error *error = check(writer, status);

	sqlite3_finalize(insert);
	return error;
}

static struct error *create_tables(struct database_writer *writer)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_text(&text, "PRAGMA page_size = 16384; BEGIN;");
	vec_each(table, &writer->tables.list) {
		out_create_table(&text, *table);
		out_char(&text, ';');
		if ((*table)->short_name)
			out_printf(&text, "CREATE VIEW \"%s\" AS SELECT * FROM \"%s\";",
				   (*table)->short_name, (*table)->name);
	}
	return execute(writer, outbuf_string(&text));
}

/* SQLite would play an old database's log into the new one. */
static struct error *check_no_log(const char *path, const char *ending)
{
	autofree char *log = xasprintf("%s%s", path, ending);
	struct stat status;

	if (stat(log, &status) || !status.st_size)
		return NULL;
	return error_new("%s exists, so the database is open or was left half-written; close or "
			 "remove it first",
			 log);
}

struct error *export_sqlite(struct session *session, const struct export_options *options,
			    struct export_totals *totals)
{
	scoped(writer_free) struct database_writer writer = { { take_chunk } };
	struct stat status;

	if (stat(options->path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new("a database must be a regular file, and %s is not", options->path);
	TRY(output_create(session->header, options->path, &writer.file));
	TRY(check_no_log(writer.file.path, "-wal"));
	TRY(check_no_log(writer.file.path, "-journal"));
	TRY(check(&writer, nameless_open(&writer.database, writer.file.sink.fd)));
	writer.tables.hides_arguments = !options->arguments;
	writer.tables.omits_source_lines = !options->source_lines;
	writer.tables.exported_weight = options->weight;
	TRY(tables_declare_whole(&writer.tables, session));
	TRY(create_tables(&writer));
	tables_start(&writer.tables, &writer.destination);

	struct recording_id id = recording_id_of(session);

	TRY(tables_fill(&writer.tables, session, &id));
	TRY(tables_finish(&writer.tables));
	TRY(execute(&writer, INDEXES "COMMIT"));
	totals->samples = session->quality.samples;
	totals->bytes = (uint64_t)lseek(writer.file.sink.fd, 0, SEEK_END);
	return atomic_file_commit(&writer.file);
}
