/* The call graph under a row, in each of perf's styles. */
#pragma once

#include "analysis/profile/row_trees.h"
#include "base/sink.h"
#include "view/report/options.h"

/* Prints for the rows of one table, into `out`, which it flushes to the sink as that fills. */
struct graph *graph_new(struct row_table *table, const struct report_options *options,
			const struct sink *sink, struct outbuf *out);
void graph_free(struct graph *graph);
struct error *graph_print(struct graph *graph, const struct row *row);
