/*
 * The rows of several recordings, matched by name. Addresses, folders and offsets change from one
 * build to the next, so none of them takes part.
 */
#pragma once

#include "model/namesakes.h"
#include "view/diff/diff.h"
#include "view/report/reading.h"

struct compared_row {
	const char *identity;
	const char **cells;	/* one for each key, escaped; NULL where a label is absent */
	struct amount *amounts; /* one for each recording */
};

struct comparison {
	const struct diff_options *options;
	size_t side_count;
	uint64_t *totals; /* what is 100% in each recording */
	VEC(struct compared_row *) rows;
	struct hashset by_identity;
	struct namesakes namesakes; /* of all sides, so that each spells a function alike */
	struct arena arena;
};

/* There is a reading and a tally for each recording; a tally is NULL where an event is missing. */
struct comparison compare_tallies(const struct reading *readings,
				  const struct tally *const *tallies, size_t count,
				  const struct diff_options *options);
void comparison_free(struct comparison *comparison);

static inline double comparison_share(const struct comparison *comparison,
				      const struct compared_row *row, size_t side)
{
	return percent_of(row->amounts[side].weight, comparison->totals[side]);
}

/* The computation's result for one recording against the baseline; NAN if there is none. */
long double comparison_value(const struct comparison *comparison, const struct compared_row *row,
			     size_t side);
