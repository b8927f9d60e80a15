/* What a report is asked to show. */
#pragma once

#include "analysis/profile/rows.h"

enum graph_style {
	GRAPH_TREE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

struct graph_options {
	enum graph_style style;
	enum graph_value value;
	enum call_order order;
	double threshold;     /* a percentage */
	unsigned print_limit; /* 0 for none */
	bool by_line;
	bool is_asked_for, has_order, has_threshold; /* by the user */
};

enum yes_no_default {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO
};

struct report_options {
	const char *weight;
	const char *sort;   /* NULL for the weight's default, which a leading '+' adds to */
	const char *fields; /* likewise, for the columns */
	const char *event;  /* NULL for all */
	const struct filter_options *filter;
	struct refinement refinement;
	struct graph_options graph;
	enum yes_no_default children, group;
	double percent_limit;
	const char *separator; /* or NULL */
	bool shows_counts, shows_periods, shows_header, shows_full_header, shows_empty;
	bool is_relative, full_paths;
	bool omits_comments;
	bool is_hierarchy, prefers_latency, shows_cpu_modes, is_raw_trace, shows_nanoseconds;
	bool shows_thread_counts, has_raw_thread_counts;
	const char *widths;	/* numbers, parted by commas; or NULL */
	uint64_t time_quantum;	/* or 0 */
	unsigned leading_event; /* of a group: the one that orders the rows */

	/* For `top`. */
	bool is_live;
	struct fading fading;
	unsigned most_rows; /* or 0 */
	unsigned least_count;
};

#define DEFAULT_GRAPH_THRESHOLD 0.5

/* Applies the argument of -g, such as "fractal,1,callee". */
struct error *graph_options_parse(const char *text, struct graph_options *options);
