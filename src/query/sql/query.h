/*
 * Statements of SQL on some recordings. Declare each recording, plan, load each, and run. Planning
 * rehearses the statements on empty tables, which finds their mistakes and the columns that they
 * use before anything is read.
 */
#pragma once

#include "model/session.h"
#include "query/tables/table.h"

struct result_cell {
	enum {
		CELL_NULL,
		CELL_INTEGER,
		CELL_REAL,
		CELL_TEXT, /* also an address, or a blob, in hexadecimal */
	} kind;
	int64_t integer;
	double real;
	const char *text; /* not ended by a NUL */
	size_t length;
};

/* Takes the answer of each statement that has one. Usually the first member of a larger struct. */
struct result_sink {
	void (*begin)(struct result_sink *self, const char *const *names, size_t count);
	struct error *(*add_row)(struct result_sink *self, const struct result_cell *cells);
	struct error *(*end)(struct result_sink *self);
};

struct query;

struct query *query_new(const struct reporter *reporter);
/* For scoped(). */
void query_close(struct query **query);

struct error *query_declare(struct query *query, const struct header *header);
/* After the last recording has been declared. */
const struct sql_tables *query_tables(struct query *query);
struct error *query_plan(struct query *query, const char *text);
/* A pipe must have been opened with `stores_pipe`. */
struct error *query_load(struct query *query, struct session *session);
struct error *query_run(struct query *query, struct result_sink *sink);
