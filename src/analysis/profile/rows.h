/*
 * A table: the entries of a profile, summed into rows by sort keys and put in order. Entries that
 * agree in every key but those that describe a frame are a group, and a row lies within one group.
 */
#pragma once

#include "analysis/profile/call_tree.h"
#include "analysis/profile/figures.h"
#include "analysis/profile/sort_keys.h"

struct table_layout {
	table_fields shown;   /* every key, and the figures that were asked for by name */
	table_fields ranking; /* what orders the rows before their weight does */
	unsigned facts;	      /* what the profile must keep for the figures */
	bool has_own_shares;  /* so the usual ones are not shown */
};

struct table_options {
	const sort_keys *keys;
	const struct table_layout *layout; /* or NULL */
	/* Side by side, as the events of a group are; `leading_column` decides the order. */
	const struct tally *const *tallies;
	size_t tally_count, leading_column;
	bool is_merged; /* the tallies add up instead, into one column */
	/* A stack also counts for the row of each caller, once. The profile must keep stacks. */
	bool has_children;
	bool has_trees; /* so rows that tie come in the order of their calls */
	enum call_order order;
	bool is_relative;   /* totals leave out what a filter hides */
	bool filters_rows;  /* by tally_admits(), as the profile ignored the frame filter */
	const char *module; /* interned: only frames of this one have rows; or NULL */
	bool full_paths;
};

struct row_amounts {
	struct amount self;
	struct amount total; /* with what it called; `self` again without has_children */
};

/* The figures that follow from the samples' facts. */
struct fact_amounts {
	double self[FIGURE_END], total_latency;
};

struct row {
	struct key_value *cells;	   /* one for each key */
	struct row_amounts *amounts;	   /* one for each column */
	struct fact_amounts *by_facts;	   /* likewise, if the layout needs facts */
	const struct profile_entry *entry; /* the first that counted for it */
	uint32_t index;			   /* in the table */
	uint32_t depth;			   /* of its deepest call path */
	uint32_t entry_count;		   /* of the first column */
	uint32_t group, last_visit;
};

struct row_table {
	struct table_options options; /* what they point to must outlive the table */
	struct session *session;
	VEC(struct row *) rows; /* by the ranking, then heaviest first */
	size_t column_count;
	struct amount *totals;		      /* what is 100% in each column */
	double *latencies;		      /* likewise, of FIGURE_LATENCY */
	const struct profile_entry **entries; /* by group, then by tally */
	size_t entry_count;
};

struct row_table *table_new(struct session *session, const struct table_options *options);
void table_free(struct row_table *table);

/* A percentage, for a figure that is a share. */
double row_share(const struct row_table *table, const struct row *row, size_t column,
		 struct table_field field);
int table_compare_rows(const struct row_table *table, const struct row *a, const struct row *b);
/* An empty row with the keys of `like`, for adding up rows that share no entry. */
struct row *row_sum_new(const struct row_table *table, const struct row *like, struct arena *arena);
void row_sum_add(const struct row_table *table, struct row *sum, const struct row *row);

/* `entry` is among the table's. `position` is where the row's own call path starts in its stack. */
typedef void row_visitor(void *self, struct row *row, uint32_t entry, uint32_t position);
/* Visits `count` rows from `first` on, each with the first column's entries that count for it. */
void table_visit(struct row_table *table, size_t first, size_t count, row_visitor *visit,
		 void *self);
