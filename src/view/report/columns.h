/* A table's headings and rows as text, in perf's layout. */
#pragma once

#include "view/report/options.h"

enum figure {
	FIGURE_SHARE,
	FIGURE_WEIGHT, /* with its unit */
	FIGURE_COUNT,
	FIGURE_PERIOD,
};

struct column {
	const char *heading;
	int width;
	const struct sort_key *key; /* NULL for figures, of which it has one for each event */
	enum figure figure;
	bool is_total;
};

struct columns {
	const struct table *table;
	const char *separator;
	enum weight_unit unit;
	bool colour;
	VEC(struct column) list;
};

struct columns *columns_new(const struct table *table, const struct report_options *options,
			    bool colour);
void columns_free(struct columns *columns);
bool column_is_right_aligned(const struct column *column);
/* A key's text is not padded. Returns the share that the cell shows, or 0. */
double columns_print_cell(const struct columns *columns, const struct column *column,
			  const struct row *row, struct outbuf *out);
void columns_print_headings(const struct columns *columns, struct outbuf *out);
void columns_print_row(const struct columns *columns, const struct row *row, struct outbuf *out);
