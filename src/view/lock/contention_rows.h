/* The rows of `lock contention`, and their text. */
#pragma once

#include "analysis/locks/lock_waits.h"
#include "view/lock/contention.h"

enum contention_figure {
	FIGURE_CONTENDED,
	FIGURE_WAIT_TOTAL,
	FIGURE_WAIT_MAX,
	FIGURE_WAIT_MIN,
	FIGURE_AVG_WAIT,
	CONTENTION_FIGURE_COUNT,
};

struct contention_row {
	uint64_t key[2];
	uint64_t figures[CONTENTION_FIGURE_COUNT];
	size_t order;		/* of appearance, which breaks ties */
	struct lock_wait first; /* stands for the others */
};

struct contention_layout {
	const struct contention_options *options;
	enum contention_figure key, columns[CONTENTION_FIGURE_COUNT];
	size_t column_count;
};

struct error *contention_layout_parse(struct contention_layout *layout,
				      const struct contention_options *options);
void contention_print_heading(const struct contention_layout *layout, struct outbuf *out);
void contention_print_row(const struct contention_layout *layout, const struct contention_row *row,
			  struct strpool *strings, struct outbuf *out);
