/* The figures that a row has, and lists of them and of keys, as --fields and --sort give. */
#pragma once

#include "base/vec.h"

enum figure {
	FIGURE_WEIGHT, /* with its unit */
	FIGURE_COUNT,
	FIGURE_PERIOD,
	/* The rest are shown as shares. */
	FIGURE_SHARE,
	FIGURE_LATENCY, /* each sample's weight, divided by its parallelism */
	FIGURE_IN_KERNEL,
	FIGURE_IN_USER,
	FIGURE_IN_GUEST_KERNEL,
	FIGURE_IN_GUEST_USER,
	FIGURE_END,
};

struct table_field {
	enum figure figure;
	bool is_total; /* with what the row called */
	bool is_key;
	uint32_t key; /* its place among the table's */
};

typedef VEC(struct table_field) table_fields;

static inline bool figure_is_share(enum figure figure)
{
	return figure >= FIGURE_SHARE;
}
