#include "analysis/call_tree.h"

/* An entry's stack, as the indexes of its places in the table's order. */
struct path {
	const struct profile_entry *entry;
	const uint32_t *calls;
	uint32_t length;
};

/* A path that counts for a row, from `position` on. */
struct passage {
	uint32_t path, position;
};

typedef VEC(struct passage) passages;

/* What is left of a path below a node. */
struct trail {
	const uint32_t *calls;
	uint32_t left, path;
	struct amount amount;
};

struct call_forest {
	struct table *table;
	struct places *places;
	uint64_t least_weight;
	VEC(struct path) paths;
	passages *by_row;
	struct arena path_arena, tree_arena;

	/* Scratch, for sharing a node's trails among its children. */
	uint32_t *child_by_place; /* one more than the child's index, or 0 */
	VEC(struct call_node) children;
	VEC(struct trail) trails;
	VEC(uint32_t) child_by_trail;
};

static void add_path(struct call_forest *forest, const struct profile_entry *entry)
{
	uint32_t length = entry->stack->depth;
	uint32_t *calls = arena_alloc(&forest->path_arena, length * sizeof(*calls));

	for (uint32_t i = 0; i < length; i++)
		calls[i] = places_find(forest->places, table_frame(forest->table, entry->stack, i))
				   ->index;
	vec_push(&forest->paths, (struct path){ entry, calls, length });
}

static void add_passage(void *self, struct row *row, const struct profile_entry *entry,
			uint32_t position)
{
	struct call_forest *forest = self;

	if (row->amounts->total.weight < forest->least_weight || entry->lacks_stack)
		return;
	if (!forest->paths.count || vec_last(&forest->paths).entry != entry)
		add_path(forest, entry);
	vec_push(&forest->by_row[row->index],
		 (struct passage){ (uint32_t)forest->paths.count - 1, position });
}

struct call_forest *call_forest_new(struct table *table, uint64_t least_weight, bool by_line)
{
	struct call_forest *forest = xcalloc(1, sizeof(*forest));

	forest->table = table;
	forest->places = places_new(table->session,
				    (struct place_options){ by_line, table->options.full_paths });
	forest->least_weight = least_weight;
	forest->by_row = xcalloc(table->rows.count, sizeof(*forest->by_row));
	table_visit(table, add_passage, forest);
	forest->child_by_place = xcalloc(places_count(forest->places), sizeof(uint32_t));
	return forest;
}

void call_forest_clear(struct call_forest *forest)
{
	arena_free(&forest->tree_arena);
}

void call_forest_free(struct call_forest *forest)
{
	for (size_t i = 0; i < forest->table->rows.count; i++)
		vec_free(&forest->by_row[i]);
	free(forest->by_row);
	free(forest->child_by_place);
	vec_free(&forest->paths);
	vec_free(&forest->children);
	vec_free(&forest->trails);
	vec_free(&forest->child_by_trail);
	arena_free(&forest->path_arena);
	arena_free(&forest->tree_arena);
	places_free(forest->places);
	free(forest);
}

static uint32_t shared_length(const struct trail *trails, size_t count)
{
	const uint32_t *first = trails->calls;
	uint32_t length = trails->left;

	/* They have one call in common at least. */
	for (size_t i = 1; i < count && length > 1; i++) {
		length = MIN(length, trails[i].left);
		if (!memcmp(first, trails[i].calls, length * sizeof(*first)))
			continue;
		for (length = 1; first[length] == trails[i].calls[length];)
			length++;
	}
	return length;
}

static uint32_t find_child(struct call_forest *forest, const struct trail *trail)
{
	uint32_t *known = &forest->child_by_place[*trail->calls];

	if (!*known) {
		vec_push(&forest->children,
			 (struct call_node){
				 .first = places_at(forest->places, *trail->calls),
				 .entry = forest->paths.items[trail->path].entry,
				 .calls = trail->calls,
			 });
		*known = (uint32_t)forest->children.count;
	}
	return *known - 1;
}

/* Moves the trails past the node's calls, and sets aside those that go on. */
static void advance_trails(struct call_forest *forest, struct call_node *node)
{
	forest->children.count = forest->trails.count = forest->child_by_trail.count = 0;
	for (size_t i = 0; i < node->trail_count; i++) {
		struct trail trail = node->trails[i];

		trail.calls += node->length;
		trail.left -= node->length;
		if (!trail.left) {
			amount_add(&node->self, trail.amount);
			continue;
		}

		uint32_t index = find_child(forest, &trail);

		amount_add(&forest->children.items[index].total, trail.amount);
		forest->children.items[index].trail_count++;
		vec_push(&forest->trails, trail);
		vec_push(&forest->child_by_trail, index);
	}
}

/* Each child takes over a part of the node's array. */
static void deal_trails(struct call_forest *forest, struct trail *room)
{
	vec_each(child, &forest->children) {
		forest->child_by_place[child->first->index] = 0;
		child->trails = room;
		room += child->trail_count;
		child->trail_count = 0;
	}
	for (size_t i = 0; i < forest->trails.count; i++) {
		struct call_node *child = &forest->children.items[forest->child_by_trail.items[i]];

		child->trails[child->trail_count++] = forest->trails.items[i];
	}
}

static int compare_nodes(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = ORDER(b->total.weight, a->total.weight);

	if (!order)
		order = place_compare(a->first, b->first);
	return order ? order : ORDER(a->first->index, b->first->index);
}

void call_node_open(struct call_forest *forest, struct call_node *node)
{
	if (node->is_open)
		return;
	node->is_open = true;
	node->length = node->first ? shared_length(node->trails, node->trail_count) : 0;
	advance_trails(forest, node);
	deal_trails(forest, node->trails);
	vec_sort(&forest->children, compare_nodes);
	node->child_count = (uint32_t)forest->children.count;
	if (node->child_count)
		node->children = arena_copy(&forest->tree_arena, forest->children.items,
					    node->child_count * sizeof(*node));
}

struct call_node *call_forest_tree(struct call_forest *forest, const struct row *row)
{
	const passages *own = &forest->by_row[row->index];
	struct call_node *root = arena_alloc(&forest->tree_arena, sizeof(*root));

	root->entry = row->entry;
	root->trails = arena_alloc(&forest->tree_arena, own->count * sizeof(*root->trails));
	vec_each(passage, own) {
		const struct path *path = &forest->paths.items[passage->path];

		amount_add(&root->total, path->entry->amount);
		root->trails[root->trail_count++] =
			(struct trail){ path->calls + passage->position,
					path->length - passage->position, passage->path,
					path->entry->amount };
	}
	call_node_open(forest, root);
	return root;
}

const struct place *call_node_place(const struct call_forest *forest, const struct call_node *node,
				    uint32_t index)
{
	return places_at(forest->places, node->calls[index]);
}
