/* A table's headings and rows as text, in perf's layout. */
#pragma once

#include "view/report/options.h"

struct report_column {
	const char *heading;
	int width;
	const struct sort_key *key; /* NULL for figures, of which it has one for each event */
	struct table_field field;
	bool is_fixed; /* a key is cut to the width */
};

struct report_columns {
	const struct row_table *table;
	const char *separator;
	enum weight_unit unit, period_unit;
	bool colour;
	VEC(struct report_column) list;
};

struct report_columns *columns_new(const struct row_table *table,
				   const struct report_options *options, bool colour);
/* The caller sets the widths of the keys, which here would take a look at every row. */
struct report_columns *columns_unmeasured(const struct row_table *table,
					  const struct report_options *options);
void columns_free(struct report_columns *columns);
bool column_is_right_aligned(const struct report_column *column);
/* A key's text is not padded. Returns the share that the cell shows, or 0. */
double columns_print_cell(const struct report_columns *columns, const struct report_column *column,
			  const struct row *row, struct outbuf *out);
/* Padded to its width, unless it ends the line. */
void columns_print_column(const struct report_columns *columns, const struct report_column *column,
			  const struct row *row, bool is_last, struct outbuf *out);
void columns_print_headings(const struct report_columns *columns, struct outbuf *out);
void columns_print_row(const struct report_columns *columns, const struct row *row,
		       struct outbuf *out);
