/*
 * How a stored table answers one loop of a query. SQLite makes no indexes of its own on a virtual
 * table, so without these a join would be quadratic. SQLite tests each row that it is given again,
 * so a lookup may give too many, but never too few.
 */
#pragma once

#include <sqlite3.h>

#include "query/sql/order.h"

struct plan {
	struct ordering lookup; /* columns that must equal something, then perhaps one in a range */
	uint32_t equal_count;
	bool has_lower, has_upper;
	struct ordering order; /* in which the rows must come */
};

/* Fills in the outputs of `info`, but for idxNum. */
struct plan plan_choose(struct orders *orders, const struct stored_table *table,
			sqlite3_index_info *info);

struct selection {
	const uint32_t *rows; /* NULL for the table's own order */
	size_t count;
	uint32_t *owned; /* for the caller to free */
};

struct selection plan_select(const struct plan *plan, struct orders *orders,
			     const struct stored_table *table, sqlite3_value **arguments);
