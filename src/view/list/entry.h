/* One thing that `list` shows, and its three forms. For list.c alone. */
#pragma once

#include "analysis/counters/metric_formulas.h"
#include "view/list/list.h"

/* All but the name may be NULL. With neither a label nor a formula, it is a group of metrics. */
struct list_entry {
	const char *name, *alias, *label, *pmu, *description, *encoding;
	const struct metric_formula *formula;
};

/* In JSON, an element of an array that `out` has begun. */
void list_entry_print(struct outbuf *out, const struct list_options *options,
		      const struct list_entry *entry);
