/*
 * A table: the entries of a profile, summed into rows by sort keys and put in order. Entries that
 * agree in every key but those that describe a frame are a group, and a row lies within one group.
 */
#pragma once

#include "analysis/profile/call_tree.h"
#include "analysis/profile/sort_keys.h"

struct table_options {
	const sort_keys *keys;
	/* Side by side, as the events of a group are; the first one decides the order. */
	const struct tally *const *tallies;
	size_t tally_count;
	bool is_merged; /* the tallies add up instead, into one column */
	/* A stack also counts for the row of each caller, once. The profile must keep stacks. */
	bool has_children;
	bool has_trees; /* so rows that tie come in the order of their calls */
	enum call_order order;
	bool is_relative;		   /* totals leave out what a filter hides */
	const struct filter *frame_filter; /* for rows, if the profile ignored it; or NULL */
	const char *module; /* interned: only frames of this one have rows; or NULL */
	bool full_paths;
};

struct row_amounts {
	struct amount self;
	struct amount total; /* with what it called; `self` again without has_children */
};

struct row {
	struct key_value *cells;	   /* one for each key */
	struct row_amounts *amounts;	   /* one for each column */
	const struct profile_entry *entry; /* the first that counted for it */
	uint32_t index;			   /* in the table */
	uint32_t depth;			   /* of its deepest call path */
	uint32_t entry_count;		   /* of the first column */
	uint32_t group, last_visit;
};

struct row_table {
	struct table_options options; /* what they point to must outlive the table */
	struct session *session;
	VEC(struct row *) rows; /* heaviest first */
	size_t column_count;
	struct amount *totals;		      /* what is 100% in each column */
	const struct profile_entry **entries; /* by group, then by tally */
	size_t entry_count;
};

struct row_table *table_new(struct session *session, const struct table_options *options);
void table_free(struct row_table *table);

/* `entry` is among the table's. `position` is where the row's own call path starts in its stack. */
typedef void row_visitor(void *self, struct row *row, uint32_t entry, uint32_t position);
/* Visits `count` rows from `first` on, each with the first column's entries that count for it. */
void table_visit(struct row_table *table, size_t first, size_t count, row_visitor *visit,
		 void *self);
