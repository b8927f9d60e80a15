#include "analysis/profile/row_trees.h"

#include <malloc.h>

/* Each batch of rows costs a walk through the stacks. */
enum {
	TRAILS_A_BATCH = 1 << 22,
	TRAILS_AN_ENTRY = 4, /* if that makes more */
};

struct trail_range {
	size_t start, end;
};

struct call_forest {
	struct call_tree tree;
	struct row_table *table;
	struct code_places *places;
	VEC(uint32_t) batch_ends; /* indexes of rows; those past the last have no trails */

	/* The batch at hand, and where the trails of each of its rows start and end. */
	uint32_t first_row, row_count;
	struct trail *trails;
	VEC(struct trail_range) ranges;

	VEC(struct call_node *) roots;
	struct arena arena; /* of the roots, and their trails */
};

static uint32_t name_by_place(struct call_tree *tree, uint32_t entry, const struct frame *frame)
{
	return places_find(container_of(tree, struct call_forest, tree)->places, frame)->index;
}

static void plan_batches(struct call_forest *forest, uint64_t least_row)
{
	const struct row_table *table = forest->table;
	size_t room = MAX(TRAILS_A_BATCH, TRAILS_AN_ENTRY * table->entry_count), taken = 0;

	vec_push(&forest->batch_ends, 0);
	vec_each(row, &table->rows) {
		if ((*row)->amounts->total.weight < least_row)
			continue;
		taken += (*row)->entry_count;
		if (taken > room) {
			vec_push(&forest->batch_ends, 0);
			taken = (*row)->entry_count;
		}
		vec_last(&forest->batch_ends) = (*row)->index + 1;
	}
}

struct call_forest *call_forest_new(struct row_table *table, struct forest_options options)
{
	struct call_forest *forest = xmalloc(sizeof(*forest));

	*forest = (struct call_forest){
		{ table->entries, table->options.order, name_by_place, options.least_node },
		table,
		places_new(table->session,
			   (struct place_options){ options.by_line, table->options.full_paths }),
	};
	plan_batches(forest, options.least_row);
	if (forest->batch_ends.count > 1)
		malloc_trim(0); /* a batch is too large to reuse what sorting has freed */
	return forest;
}

void call_forest_clear(struct call_forest *forest)
{
	vec_each(root, &forest->roots)
		call_node_free(*root);
	forest->roots.count = 0;
	arena_free(&forest->arena);
}

void call_forest_free(struct call_forest *forest)
{
	call_forest_clear(forest);
	call_tree_free(&forest->tree);
	places_free(forest->places);
	vec_free(&forest->batch_ends);
	vec_free(&forest->ranges);
	vec_free(&forest->roots);
	free(forest->trails);
	free(forest);
}

static void add_trail(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	struct call_forest *forest = self;

	if (!forest->tree.entries[entry]->lacks_stack)
		forest->trails[forest->ranges.items[row->index - forest->first_row].end++] =
			(struct trail){ entry, (uint16_t)position };
}

static void load_batch_of(struct call_forest *forest, const struct row *row)
{
	const uint32_t *end = forest->batch_ends.items;
	size_t count = 0;

	for (forest->first_row = 0; *end <= row->index; end++)
		forest->first_row = *end;
	forest->row_count = *end - forest->first_row;
	forest->ranges.count = 0;
	for (uint32_t i = forest->first_row; i < *end; i++) {
		vec_push(&forest->ranges, (struct trail_range){ count, count });
		count += forest->table->rows.items[i]->entry_count;
	}
	forest->trails = xreallocarray(forest->trails, count, sizeof(*forest->trails));
	table_visit(forest->table, forest->first_row, forest->row_count, add_trail, forest);
}

struct call_node *call_forest_tree(struct call_forest *forest, const struct row *row)
{
	struct call_node *root = arena_alloc(&forest->arena, sizeof(*root));

	vec_push(&forest->roots, root);
	if (row->index >= vec_last(&forest->batch_ends))
		return root;
	if (row->index - forest->first_row >= forest->row_count)
		load_batch_of(forest, row);

	struct trail_range range = forest->ranges.items[row->index - forest->first_row];
	size_t count = range.end - range.start;

	*root = call_tree_root(&forest->tree,
			       arena_copy(&forest->arena, forest->trails + range.start,
					  count * sizeof(*forest->trails)),
			       count);
	call_forest_open(forest, root);
	return root;
}

static int compare_nodes(const void *left, const void *right, void *forest)
{
	const struct call_node *a = left, *b = right;

	return ORDER(b->total.weight, a->total.weight)
		       ?: place_compare(call_forest_place(forest, a, 0),
					call_forest_place(forest, b, 0))
		       ?: ORDER(a->example.entry, b->example.entry);
}

void call_forest_open(struct call_forest *forest, struct call_node *node)
{
	if (node->is_open)
		return;
	call_node_open(&forest->tree, node);
	if (node->child_count > 1)
		qsort_r(node->children, node->child_count, sizeof(*node), compare_nodes, forest);
}

const struct code_place *call_forest_place(struct call_forest *forest, const struct call_node *node,
					   uint32_t index)
{
	return places_at(forest->places, call_node_name(&forest->tree, node, index));
}

const struct profile_entry *call_forest_entry(const struct call_forest *forest,
					      const struct call_node *node)
{
	return forest->tree.entries[node->example.entry];
}
