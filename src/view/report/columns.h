/* A table's headings and rows as text, in perf's layout. */
#pragma once

#include "view/report/options.h"

struct columns *columns_new(const struct table *table, const struct report_options *options,
			    bool colour);
void columns_free(struct columns *columns);
void columns_print_headings(const struct columns *columns, struct outbuf *out);
void columns_print_row(const struct columns *columns, const struct row *row, struct outbuf *out);

/* A key that a filter leaves just one value of needs no column, unless that goes for all. */
bool is_key_elided(const sort_keys *keys, const struct sort_key *key,
		   const struct filter_options *filter);
/* A comment for each key that a filter leaves just one value of. */
void print_elided_keys(const sort_keys *keys, const struct filter_options *filter,
		       struct outbuf *out);
