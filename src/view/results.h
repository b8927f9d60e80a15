/* The answers of `sql`, and its schema, as text. */
#pragma once

#include "base/sink.h"
#include "query/sql/query.h"

enum result_form {
	RESULTS_TABLE,
	RESULTS_CSV,
	RESULTS_JSON,
};

struct result_sink *results_new(enum result_form form, const struct sink *sink);
/* For scoped(). */
void results_close(struct result_sink **results);

struct error *print_schema(const struct tables *tables, enum result_form form,
			   const struct sink *sink);
