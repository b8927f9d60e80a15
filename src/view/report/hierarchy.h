/*
 * --hierarchy: a level for each key, or for each run of keys in braces. The last level has the
 * table's own rows, and each row above is the sum of those below it, so the table has no children.
 */
#pragma once

#include "view/report/columns.h"
#include "view/report/graph.h"

/* With its headings. `graph` may be NULL. */
struct error *hierarchy_print(const struct report_columns *columns,
			      const struct report_options *options, struct graph *graph,
			      const struct sink *sink, struct outbuf *out);
