/* A table: the entries of a profile, summed into rows by sort keys and put in order. */
#pragma once

#include "analysis/profile/sort_keys.h"

enum call_order {
	ORDER_CALLER, /* top-down: outermost frame first */
	ORDER_CALLEE  /* bottom-up */
};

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
	uint32_t last_visit;
};

struct row_table {
	struct table_options options; /* what they point to must outlive the table */
	struct session *session;
	VEC(struct row *) rows; /* heaviest first */
	size_t column_count;
	struct amount *totals; /* what is 100% in each column */
};

struct row_table *table_new(struct session *session, const struct table_options *options);
void table_free(struct row_table *table);

/* The frame at `position` when a stack is read in the table's order. */
static inline const struct frame *table_frame(const struct row_table *table,
					      const struct stack *stack, uint32_t position)
{
	return stack->frames[table->options.order == ORDER_CALLEE ? position
								  : stack->depth - 1 - position];
}

/* `position` is where the row's own call path starts in the entry's stack. */
typedef void row_visitor(void *self, struct row *row, const struct profile_entry *entry,
			 uint32_t position);
/* For each entry of the first column in turn, visits every row that it counts for. */
void table_visit(struct row_table *table, row_visitor *visit, void *self);
