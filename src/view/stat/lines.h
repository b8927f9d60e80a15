/* The line for one event in one place, as a table, separated values or JSON. */
#pragma once

#include "analysis/counters/counter_sheet.h"
#include "view/stat/stat.h"

/* What the lines of one sheet share. */
struct sheet_style {
	const struct stat_options *options;
	enum aggregation aggregation;
	int unit_width;
	bool shows_error;
	bool shows_cgroups;
	bool is_summary;   /* of the intervals before it */
	uint64_t interval; /* when it ended; NO_TIME if the sheet is not of an interval */
};

void print_entry(struct outbuf *out, const struct sheet_style *style,
		 const struct counter_sheet *sheet, size_t place, const struct event *event);
/* The time and the place that a line starts with; and the names of those, but not for JSON. */
void start_place_line(struct outbuf *out, const struct sheet_style *style,
		      const struct counter_place *place, uint32_t cpu_count);
void start_heading_line(struct outbuf *out, const struct sheet_style *style);
/* The names of a table's columns, for intervals. */
void print_column_names(struct outbuf *out, const struct sheet_style *style);
/* "  ( +-  1.25% )", unless it is 0. */
void print_relative_error(struct outbuf *out, const struct mean *mean);
/* "CPU3", "S0-D0-C1", or nothing for the sum of all places. */
void out_place_name(struct outbuf *out, enum aggregation aggregation,
		    const struct counter_place *place);
