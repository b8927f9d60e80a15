/* What the options leave open, which depends on the weight and the recording. */
#pragma once

#include "view/report/reading.h"

/* The tallies of one table. */
struct section {
	const struct tally *const *tallies;
	size_t count;
	bool is_merged;
};

typedef VEC(struct section) section_list;

/* Before the pass. */
struct error *plan_keys(struct reading *reading, const struct report_options *options);
/* Whether the table shows or selects functions or lines, or walks stacks. */
bool plan_needs_names(const struct table_options *table, const struct report_options *options);
/* Once there are keys. The result lacks its tallies, which plan_section() adds. */
struct table_options plan_table(const struct reading *reading,
				const struct report_options *options);
/* After the pass. The caller frees the list. */
section_list plan_sections(const struct reading *reading, const struct report_options *options);
struct table_options plan_section(struct table_options table, const struct section *section);

/* Whether a choice of binaries or functions picks rows, rather than samples by their leaf. */
bool plan_filters_rows(const struct table_options *table);
/* Whether it reaches the options' limits. */
bool plan_shows_row(const struct row_table *table, const struct row *row,
		    const struct report_options *options);
/* Whether the rows of a section's table have call graphs. */
bool plan_has_graphs(const struct table_options *table);
