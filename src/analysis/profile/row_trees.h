/*
 * The call tree of each row of a table, by places, in the table's order. A stack is in the tree of
 * each of its callers, so the trails of only some neighbouring rows are held at a time.
 */
#pragma once

#include "analysis/profile/rows.h"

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

/* Its children come heaviest first, then by name. */
void call_forest_open(struct call_forest *forest, struct call_node *node);
/* `index` is as for call_node_name(). */
const struct code_place *call_forest_place(struct call_forest *forest, const struct call_node *node,
					   uint32_t index);
/* One that passes through the node. */
const struct profile_entry *call_forest_entry(const struct call_forest *forest,
					      const struct call_node *node);
