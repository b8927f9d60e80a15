/*
 * --metric-only: a column for each metric, and a line for each place and cgroup. The columns are
 * fixed by the first sheet, and a metric that has no value leaves its cell empty.
 */
#pragma once

#include "view/stat/lines.h"

struct metric_table;

/* The style must outlive it. */
struct metric_table *metric_table_new(const struct sheet_style *style,
				      const struct counter_sheet *sheet);
/* Takes NULL. */
void metric_table_free(struct metric_table *table);
bool metric_table_is_empty(const struct metric_table *table);
/* Nothing for JSON. */
void metric_table_print_headings(struct outbuf *out, const struct metric_table *table);
void metric_table_print_place(struct outbuf *out, const struct metric_table *table,
			      const struct counter_sheet *sheet, size_t place);
