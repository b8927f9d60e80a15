/* The table that the browser shows, as the user has narrowed and turned it. */
#pragma once

#include "view/browser/view.h"
#include "view/report/columns.h"

struct listing {
	struct report_options options;
	struct row_table *table;
	struct report_columns *columns;
	VEC(const struct row *) rows; /* those that the search and the limit leave */
	VEC(struct tally) tallies;
	VEC(const struct tally *) tally_pointers;
};

struct thread_share {
	const struct thread *thread;
	uint64_t weight;
};

typedef VEC(struct thread_share) thread_shares;

struct listing *listing_new(const struct view *view);
/* Takes NULL. */
void listing_free(struct listing *listing);

/* The index in `rows` of the one with the keys of another listing's row, or SIZE_MAX. */
size_t listing_find_row(const struct listing *listing, const struct row *row);
/* NULL if the keys do not tell. */
const char *listing_row_module(const struct listing *listing, const struct row *row);
/* Heaviest first. The caller frees the list. */
thread_shares listing_row_threads(const struct listing *listing, const struct row *row);
