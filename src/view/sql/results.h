/* The answers of `sql` as text. */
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

static inline struct result_cell text_cell(const char *text)
{
	return (struct result_cell){ CELL_TEXT, .text = text, .length = strlen(text) };
}
