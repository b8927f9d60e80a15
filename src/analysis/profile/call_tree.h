/*
 * The call paths of a table's rows, as trees in the table's order. A node is worked out only when
 * it is opened, so the cost follows what is shown.
 */
#pragma once

#include "analysis/profile/rows.h"

/* A run of calls with no branch in it, and no path that ends before its last call. */
struct call_node {
	struct amount total;
	const struct code_place *first;	   /* NULL for a root, which has no calls */
	const struct profile_entry *entry; /* one that passes through it */

	/* Set by call_node_open(): */
	uint32_t length;
	uint32_t child_count;
	struct amount self;	    /* of the paths that end here */
	struct call_node *children; /* heaviest first, then by name */

	bool is_open, is_aligned;
	uint32_t depth; /* how many calls lead to it */
	const uint32_t *calls;
	struct trail *trails;
	size_t trail_count;
};

struct forest_options {
	uint64_t least_row;  /* a lighter row has an empty tree */
	uint64_t least_node; /* a lighter node is left out of its parent's children */
	bool by_line;
};

/* The table's profile must keep stacks. */
struct call_forest *call_forest_new(struct row_table *table, struct forest_options options);
void call_forest_free(struct call_forest *forest);

/* A new tree, with its root open. */
struct call_node *call_forest_tree(struct call_forest *forest, const struct row *row);
/* Frees every tree so far. */
void call_forest_clear(struct call_forest *forest);

void call_node_open(struct call_forest *forest, struct call_node *node);
/* One of the `length` calls of an open node. */
const struct code_place *call_node_place(const struct call_forest *forest,
					 const struct call_node *node, uint32_t index);
