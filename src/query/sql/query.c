#include "query/sql/query.h"

#include "query/sql/advice.h"
#include "query/sql/arithmetic.h"
#include "query/sql/distinct.h"
#include "query/sql/functions.h"
#include "query/sql/tokens.h"
#include "query/sql/unsigned.h"
#include "query/sql/virtual.h"
#include "query/sql/wording.h"
#include "query/tables/fill.h"
#include "query/tables/schema.h"
#include "query/tables/tracepoints.h"

struct query {
	const struct reporter *reporter;
	struct sql_tables tables;
	struct store store;
	char *text;
	size_t recording_count;
	VEC(struct error *) lacks; /* by table: why it is empty in every recording */
};

struct connection {
	sqlite3 *database;
	struct virtual_tables virtual;
	struct plain_sqlite plain;
};

struct query *query_new(const struct reporter *reporter)
{
	struct query *query = xcalloc(1, sizeof(*query));

	query->reporter = reporter;
	schema_declare(&query->tables);
	vec_extend(&query->lacks, query->tables.list.count);
	return query;
}

void query_close(struct query **closing)
{
	struct query *query = *closing;

	for (size_t i = 0; i < query->lacks.count; i++)
		error_free(query->lacks.items[i]);
	vec_free(&query->lacks);
	free(query->text);
	store_free(&query->store);
	tables_free(&query->tables);
	free(query);
}

struct error *query_declare(struct query *query, const struct header *header)
{
	for (size_t i = 0; i < query->lacks.count; i++) {
		if (query->recording_count && !query->lacks.items[i])
			continue;
		error_free(query->lacks.items[i]);
		query->lacks.items[i] = table_check(query->tables.list.items[i], header);
	}
	query->recording_count++;
	return tracepoints_declare(&query->tables, header);
}

const struct sql_tables *query_tables(struct query *query)
{
	tracepoints_give_short_names(&query->tables);
	return &query->tables;
}

static void connection_open(struct connection *connection, struct query *query, bool is_rehearsal)
{
	connection->virtual = (struct virtual_tables){ { &query->store },
						       &query->tables,
						       is_rehearsal };
	if (sqlite3_open_v2(":memory:", &connection->database,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
		out_of_memory();
	/* The rehearsal must have no effect, and so a statement may touch no file. */
	sqlite3_limit(connection->database, SQLITE_LIMIT_ATTACHED, 0);
	/* Otherwise a mistyped "name" is taken for text, and the answer is wrong. */
	sqlite3_db_config(connection->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	arithmetic_attach(connection->database, &connection->plain);
	distinct_attach(connection->database);
	functions_attach(connection->database, &query->tables.texts);
	virtual_tables_attach(&connection->virtual, connection->database);
}

static void connection_close(struct connection *connection)
{
	sqlite3_close(connection->database);
	plain_sqlite_close(&connection->plain);
	virtual_tables_free(&connection->virtual);
}

static void finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static size_t line_at(const char *text, const char *place)
{
	size_t line = 1;

	for (; text < place; text++)
		line += *text == '\n';
	return line;
}

/* `start` is where the statement begins, and `end` is as far as SQLite read. */
static struct error *refusal(struct query *query, sqlite3 *database, const char *start,
			     const char *end)
{
	const char *text = query->text, *newline = strchr(text, '\n');
	autofree char *statement = xstrndup(start, (size_t)(end - start));
	size_t blank = strspn(statement, " \t\r\n");
	int offset = sqlite3_error_offset(database);
	size_t line = line_at(text, start + (offset < 0 ? blank : strnlen(start, (size_t)offset)));
	struct error *error = advice_for(database, &query->tables, statement);

	return newline && newline[1] ? error_wrap(error, "line %zu", line) : error;
}

/* The columns of a statement's answer, as they are being handed on. */
struct answer {
	sqlite3_stmt *statement;
	size_t count;
	bool *is_address;
	struct result_cell *cells;
	struct outbuf *spellings; /* of the cells that are hexadecimal */
};

static void answer_free(struct answer *answer)
{
	for (size_t i = 0; i < answer->count; i++)
		outbuf_free(&answer->spellings[i]);
	free(answer->spellings);
	free(answer->cells);
	free(answer->is_address);
}

static struct result_cell spelt_cell(struct outbuf *spelling)
{
	return (struct result_cell){ CELL_TEXT, .text = outbuf_string(spelling),
				     .length = spelling->size };
}

static struct result_cell cell_of(struct answer *answer, int column)
{
	sqlite3_value *value = sqlite3_column_value(answer->statement, column);
	struct outbuf *spelling = &answer->spellings[column];
	int type = sqlite3_value_type(value);

	spelling->size = 0;
	if (type == SQLITE_NULL)
		return (struct result_cell){ CELL_NULL };
	if (type == SQLITE_FLOAT)
		return (struct result_cell){ CELL_REAL, .real = sqlite3_value_double(value) };
	if (type == SQLITE_INTEGER) {
		int64_t integer = sqlite3_value_int64(value);

		if (!answer->is_address[column] || integer < 0)
			return (struct result_cell){ CELL_INTEGER, integer };
		out_commit(spelling, put_address(out_reserve(spelling, 2 + NUMBER_ROOM), integer));
		return spelt_cell(spelling);
	}

	const uint8_t *data =
		type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
	size_t size = (size_t)sqlite3_value_bytes(value);

	if (type == SQLITE_TEXT)
		return (struct result_cell){ CELL_TEXT, .text = (const char *)data,
					     .length = size };
	out_hex_bytes(spelling, (struct bytes){ data, size });
	return spelt_cell(spelling);
}

/* One branch of a compound gives the column's type, and the other's numbers may be no addresses. */
static bool is_compound(sqlite3_stmt *statement)
{
	return strcasestr(sqlite3_sql(statement), "union");
}

static struct answer begin_answer(sqlite3_stmt *statement, struct result_sink *sink)
{
	size_t count = (size_t)sqlite3_column_count(statement);
	struct answer answer = { statement, count, xcalloc(count, sizeof(bool)),
				 xcalloc(count, sizeof(struct result_cell)),
				 xcalloc(count, sizeof(struct outbuf)) };
	autofree const char **names = xcalloc(count, sizeof(*names));

	for (int i = 0; i < (int)count; i++) {
		const char *type = sqlite3_column_decltype(statement, i);

		names[i] = sqlite3_column_name(statement, i) ?: "";
		answer.is_address[i] =
			type && !strcmp(type, type_name(TYPE_ADDRESS)) && !is_compound(statement);
	}
	sink->begin(sink, names, count);
	return answer;
}

/* `status` becomes that of the last step. An answer that fails is not ended. */
static struct error *answer_to(sqlite3_stmt *statement, struct result_sink *sink, int *status)
{
	*status = sqlite3_step(statement);
	if (!sqlite3_column_count(statement) || (*status != SQLITE_ROW && *status != SQLITE_DONE))
		return NULL;

	scoped(answer_free) struct answer answer = begin_answer(statement, sink);

	for (; *status == SQLITE_ROW; *status = sqlite3_step(statement)) {
		for (int i = 0; i < (int)answer.count; i++)
			answer.cells[i] = cell_of(&answer, i);
		TRY(sink->add_row(sink, answer.cells));
	}
	return *status == SQLITE_DONE ? sink->end(sink) : NULL;
}

/* First as it was typed, so that a mistake is told in the user's words. */
static int prepare(sqlite3 *database, const char *query, const char *start,
		   sqlite3_stmt **statement, const char **end)
{
	int status = sqlite3_prepare_v2(database, start, -1, statement, end);

	if (status || !*statement)
		return status;

	autofree char *typed = xstrndup(start, (size_t)(*end - start));
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_reworded(&text, typed, query);
	if (!strcmp(outbuf_string(&text), typed))
		return SQLITE_OK;
	sqlite3_finalize(*statement);
	return sqlite3_prepare_v2(database, text.data, -1, statement, NULL);
}

/* With no sink it is the rehearsal, which runs only what later statements may depend on. */
static struct error *run_statements(struct query *query, struct result_sink *sink)
{
	scoped(connection_close) struct connection connection;
	bool is_empty = true;

	connection_open(&connection, query, !sink);
	for (const char *start = query->text, *end; *start; start = end) {
		scoped(finalize) sqlite3_stmt *statement = NULL;
		int status = SQLITE_DONE;

		end = start;
		if (prepare(connection.database, query->text, start, &statement, &end))
			return refusal(query, connection.database, start, end);
		if (!statement)
			continue;
		is_empty = false;
		if (sink)
			TRY(answer_to(statement, sink, &status));
		else if (!sqlite3_column_count(statement))
			status = sqlite3_step(statement);
		/* For want of rows, the rehearsal may break a constraint that the run will keep. */
		if (status != SQLITE_DONE && (sink || status != SQLITE_CONSTRAINT))
			return refusal(query, connection.database, start, end);
	}
	return is_empty ? error_new("the query is empty") : NULL;
}

struct error *query_plan(struct query *query, const char *text)
{
	store_init(&query->store, query_tables(query));
	query->text = xstrdup(text);
	TRY(check_comments(text));
	TRY(run_statements(query, NULL));
	for (size_t i = 0; i < query->lacks.count; i++)
		if (query->lacks.items[i] && query->tables.list.items[i]->is_wanted)
			report_warning(query->reporter, "the table %s is empty: %s",
				       query->tables.list.items[i]->name,
				       query->lacks.items[i]->message);
	tables_start(&query->tables, &query->store.destination);
	return NULL;
}

struct error *query_load(struct query *query, struct session *session)
{
	struct recording_id id = { "" };

	if (query->recording_count > 1 || tables_want_ids(&query->tables))
		id = recording_id_of(session);
	if (!texts_find(&query->tables.texts, id.text, strlen(id.text)))
		return tables_fill(&query->tables, session, &id);
	report_warning(query->reporter, "%s is the same as an earlier recording, and counts once",
		       session->header->name);
	return NULL;
}

struct error *query_run(struct query *query, struct result_sink *sink)
{
	TRY(tables_finish(&query->tables));
	return run_statements(query, sink);
}
