/*
 * Deep stacks share long runs of calls, from which a few paths turn off at every step. So that a
 * step costs only the paths that turn off, a node's paths are aligned: each is compared once with
 * one of them, the guide, and they are sorted by how far they follow it.
 */
#include "analysis/profile/call_tree.h"

enum {
	COMPARED_AT_ONCE = 8,
	FETCH_AHEAD = 8
};

/* An entry's stack, as the indexes of its places in the table's order. */
struct call_path {
	const struct profile_entry *entry;
	struct amount amount;
	const uint32_t *calls;
	uint32_t length;
};

/* A path as it counts for a row. The pipeline keeps a stack's depth well within 16 bits. */
struct trail {
	uint32_t path;
	uint16_t start;	 /* the position of its first call */
	uint16_t agreed; /* the depth to which it follows the guide */
};

typedef VEC(struct trail) trail_list;

struct call_forest {
	struct row_table *table;
	struct code_places *places;
	struct forest_options options;
	VEC(struct call_path) paths;
	trail_list *by_row;
	struct arena path_arena, tree_arena;

	/* Scratch, for sorting trails and sharing them among children. */
	uint32_t *child_by_place; /* one more than the child's index, or 0 */
	VEC(struct call_node) children;
	trail_list trails;
	VEC(uint32_t) numbers;
};

static void add_path(struct call_forest *forest, const struct profile_entry *entry)
{
	uint32_t length = entry->stack->depth;
	uint32_t *calls = arena_alloc(&forest->path_arena, length * sizeof(*calls));

	for (uint32_t i = 0; i < length; i++) {
		const struct frame *frame = table_frame(forest->table, entry->stack, i);

		calls[i] = places_find(forest->places, frame)->index;
	}
	vec_push(&forest->paths, (struct call_path){ entry, entry->amount, calls, length });
}

static void add_trail(void *self, struct row *row, const struct profile_entry *entry,
		      uint32_t position)
{
	struct call_forest *forest = self;

	if (row->amounts->total.weight < forest->options.least_row || entry->lacks_stack)
		return;
	if (!forest->paths.count || vec_last(&forest->paths).entry != entry)
		add_path(forest, entry);
	vec_push(&forest->by_row[row->index],
		 (struct trail){ (uint32_t)forest->paths.count - 1, (uint16_t)position });
}

struct call_forest *call_forest_new(struct row_table *table, struct forest_options options)
{
	struct call_forest *forest = xcalloc(1, sizeof(*forest));

	forest->table = table;
	forest->places =
		places_new(table->session,
			   (struct place_options){ options.by_line, table->options.full_paths });
	forest->options = options;
	forest->by_row = xcalloc(table->rows.count, sizeof(*forest->by_row));
	table_visit(table, add_trail, forest);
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
	vec_free(&forest->numbers);
	arena_free(&forest->path_arena);
	arena_free(&forest->tree_arena);
	places_free(forest->places);
	free(forest);
}

static inline struct call_path path_of(const struct call_forest *forest, struct trail trail)
{
	struct call_path path = forest->paths.items[trail.path];

	path.calls += trail.start;
	path.length -= trail.start;
	return path;
}

/* Paths lie all over memory, so ask for those that a loop over the trails will soon be at. */
ALWAYS_INLINE void fetch_ahead(const struct call_forest *forest, const struct call_node *node,
			       size_t at, uint32_t depth)
{
	if (at + 2 * FETCH_AHEAD >= node->trail_count)
		return;
	__builtin_prefetch(&forest->paths.items[node->trails[at + 2 * FETCH_AHEAD].path]);
	__builtin_prefetch(path_of(forest, node->trails[at + FETCH_AHEAD]).calls + depth);
}

/* The depth at which two paths part, given that they agree down to `depth`. */
static uint32_t parting_depth(struct call_path a, struct call_path b, uint32_t depth)
{
	uint32_t end = MIN(a.length, b.length);

	while (depth + COMPARED_AT_ONCE <= end &&
	       !memcmp(a.calls + depth, b.calls + depth, COMPARED_AT_ONCE * sizeof(*a.calls)))
		depth += COMPARED_AT_ONCE;
	while (depth < end && a.calls[depth] == b.calls[depth])
		depth++;
	return depth;
}

/* A counting sort, by how far each trail follows the guide. */
static void align_trails(struct call_forest *forest, struct call_node *node)
{
	struct call_path guide = path_of(forest, node->trails[node->trail_count / 2]);

	forest->numbers.count = forest->trails.count = 0;
	vec_extend(&forest->numbers, guide.length + 2);

	uint32_t *starts = forest->numbers.items;

	for (size_t i = 0; i < node->trail_count; i++) {
		struct trail trail = node->trails[i];

		fetch_ahead(forest, node, i, node->depth);
		trail.agreed = (uint16_t)parting_depth(guide, path_of(forest, trail), node->depth);
		starts[trail.agreed + 1]++;
		vec_push(&forest->trails, trail);
	}
	for (uint32_t depth = node->depth; depth < guide.length; depth++)
		starts[depth + 1] += starts[depth];
	vec_each(trail, &forest->trails)
		node->trails[starts[trail->agreed]++] = *trail;
}

static struct call_node new_child(const struct call_forest *forest, struct call_path path,
				  uint32_t depth)
{
	return (struct call_node){ .first = places_at(forest->places, path.calls[depth]),
				   .entry = path.entry,
				   .depth = depth,
				   .calls = path.calls + depth };
}

/* Counts a trail that ends or turns off at `depth` for the node itself, or for a child. */
static void turn_off(struct call_forest *forest, struct call_node *node, struct trail trail,
		     uint32_t depth)
{
	struct call_path path = path_of(forest, trail);

	if (path.length == depth) {
		amount_add(&node->self, path.amount);
		return;
	}

	uint32_t *known = &forest->child_by_place[path.calls[depth]];

	if (!*known) {
		vec_push(&forest->children, new_child(forest, path, depth));
		*known = (uint32_t)forest->children.count;
	}
	amount_add(&forest->children.items[*known - 1].total, path.amount);
	forest->children.items[*known - 1].trail_count++;
	vec_push(&forest->trails, trail);
	vec_push(&forest->numbers, *known - 1);
}

/* Each child that turned off takes over a part of its parent's array. */
static void deal_trails(struct call_forest *forest, struct trail *room)
{
	vec_each(child, &forest->children) {
		forest->child_by_place[*child->calls] = 0;
		child->trails = room;
		room += child->trail_count;
		child->trail_count = 0;
	}
	for (size_t i = 0; i < forest->trails.count; i++) {
		struct call_node *child = &forest->children.items[forest->numbers.items[i]];

		child->trails[child->trail_count++] = forest->trails.items[i];
	}
}

/* The trails from `first` on follow the guide further, and stay aligned. */
static void add_follower(struct call_forest *forest, const struct call_node *node, size_t first)
{
	struct call_node child =
		new_child(forest, path_of(forest, node->trails[first]), node->depth + node->length);
	struct amount gone = node->self;

	vec_each(other, &forest->children)
		amount_add(&gone, other->total);
	child.total = amount_less(node->total, gone);
	child.is_aligned = true;
	child.trails = node->trails + first;
	child.trail_count = node->trail_count - first;
	vec_push(&forest->children, child);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = ORDER(b->total.weight, a->total.weight);

	if (!order)
		order = place_compare(a->first, b->first);
	return order ? order : ORDER(a->first->index, b->first->index);
}

static void keep_children(struct call_forest *forest, struct call_node *node)
{
	vec_each(child, &forest->children)
		if (child->total.weight >= forest->options.least_node)
			forest->children.items[node->child_count++] = *child;
	forest->children.count = node->child_count;
	vec_sort(&forest->children, compare_nodes);
	node->children = arena_copy(&forest->tree_arena, forest->children.items,
				    node->child_count * sizeof(*node));
}

void call_node_open(struct call_forest *forest, struct call_node *node)
{
	if (node->is_open || !node->trail_count)
		return;
	node->is_open = true;
	if (!node->is_aligned)
		align_trails(forest, node);

	uint32_t end = node->first ? node->trails->agreed : 0;
	size_t turned = 0;

	node->length = end - node->depth;
	forest->children.count = forest->trails.count = forest->numbers.count = 0;
	for (; turned < node->trail_count && node->trails[turned].agreed == end; turned++) {
		fetch_ahead(forest, node, turned, end);
		turn_off(forest, node, node->trails[turned], end);
	}
	deal_trails(forest, node->trails);
	if (turned < node->trail_count)
		add_follower(forest, node, turned);
	keep_children(forest, node);
}

struct call_node *call_forest_tree(struct call_forest *forest, const struct row *row)
{
	const trail_list *own = &forest->by_row[row->index];
	struct call_node *root = arena_alloc(&forest->tree_arena, sizeof(*root));

	root->entry = row->entry;
	root->trails =
		arena_copy(&forest->tree_arena, own->items, own->count * sizeof(*own->items));
	root->trail_count = own->count;
	vec_each(trail, own)
		amount_add(&root->total, forest->paths.items[trail->path].amount);
	call_node_open(forest, root);
	return root;
}

const struct code_place *call_node_place(const struct call_forest *forest,
					 const struct call_node *node, uint32_t index)
{
	return places_at(forest->places, node->calls[index]);
}
