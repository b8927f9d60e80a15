/*
 * Deep stacks share long runs of calls, from which a few trails turn off at every step. So that a
 * step costs only the trails that turn off, a node's trails are aligned: each is compared once with
 * one of them, the guide, and they are sorted by how far they follow it.
 */
#include "analysis/profile/call_tree.h"

enum {
	FETCH_AHEAD = 8,
	RECENT_NAMES = 1 << 14,
};

void call_tree_free(struct call_tree *tree)
{
	free(tree->recent_names);
	vec_free(&tree->guide);
	vec_free(&tree->child_by_name);
	vec_free(&tree->children);
	vec_free(&tree->trails);
	vec_free(&tree->numbers);
}

static inline const struct stack *stack_of(const struct call_tree *tree, struct trail trail)
{
	return tree->entries[trail.entry]->stack;
}

static inline uint32_t length_of(const struct call_tree *tree, struct trail trail)
{
	return stack_of(tree, trail)->depth - trail.start;
}

/* Goes by the frame's address, so as not to wait for the frame. */
static inline uint32_t name_of(struct call_tree *tree, struct trail trail,
			       const struct frame *frame)
{
	struct named_frame *recent =
		&tree->recent_names[(uintptr_t)frame / sizeof(*frame) % RECENT_NAMES];

	if (unlikely(recent->frame != frame))
		*recent = (struct named_frame){ frame, tree->name(tree, trail.entry, frame) };
	return recent->name;
}

static inline uint32_t name_at(struct call_tree *tree, struct trail trail, uint32_t depth)
{
	return name_of(tree, trail,
		       stack_call(stack_of(tree, trail), tree->order, trail.start + depth));
}

/* Stacks lie all over memory, so ask for each step to those that a loop will soon be at. */
ALWAYS_INLINE void fetch_ahead(const struct call_tree *tree, const struct call_node *node,
			       size_t at, uint32_t depth)
{
	if (at + 4 * FETCH_AHEAD >= node->trail_count)
		return;

	struct trail next = node->trails[at + FETCH_AHEAD];
	const struct stack *stack = stack_of(tree, next);
	uint32_t position = MIN(next.start + depth + 1, stack->depth);

	__builtin_prefetch(&tree->entries[node->trails[at + 4 * FETCH_AHEAD].entry]);
	__builtin_prefetch(&tree->entries[node->trails[at + 3 * FETCH_AHEAD].entry]->stack);
	__builtin_prefetch(stack_of(tree, node->trails[at + 2 * FETCH_AHEAD]));
	__builtin_prefetch(stack->frames +
			   (tree->order == ORDER_CALLEE ? position : stack->depth - position));
}

/* The depth at which a trail parts from the guide, given that they agree down to `depth`. */
static inline uint32_t parting_depth(struct call_tree *tree, struct trail trail, uint32_t depth)
{
	const struct stack *stack = stack_of(tree, trail);
	const struct named_frame *guide = tree->guide.items;
	uint32_t end = MIN(stack->depth - trail.start, (uint32_t)tree->guide.count);
	ptrdiff_t step = tree->order == ORDER_CALLEE ? 1 : -1, position = trail.start + depth;

	for (ptrdiff_t at = step > 0 ? position : stack->depth - position - 1; depth < end;
	     depth++, at += step)
		if (stack->frames[at] != guide[depth].frame &&
		    name_of(tree, trail, stack->frames[at]) != guide[depth].name)
			break;
	return depth;
}

static void choose_guide(struct call_tree *tree, const struct call_node *node)
{
	struct trail guide = node->trails[node->trail_count / 2];
	uint32_t length = length_of(tree, guide);

	vec_reserve(&tree->guide, length);
	tree->guide.count = length;
	for (uint32_t depth = node->depth; depth < length; depth++) {
		const struct frame *frame =
			stack_call(stack_of(tree, guide), tree->order, guide.start + depth);

		tree->guide.items[depth] =
			(struct named_frame){ frame, name_of(tree, guide, frame) };
	}
}

/* A counting sort, by how far each trail follows the guide. */
static void align_trails(struct call_tree *tree, struct call_node *node)
{
	choose_guide(tree, node);
	tree->numbers.count = tree->trails.count = 0;
	vec_extend(&tree->numbers, tree->guide.count + 2);

	uint32_t *starts = tree->numbers.items;

	for (size_t i = 0; i < node->trail_count; i++) {
		struct trail trail = node->trails[i];

		fetch_ahead(tree, node, i, node->depth);
		trail.agreed = (uint16_t)parting_depth(tree, trail, node->depth);
		starts[trail.agreed + 1]++;
		vec_push(&tree->trails, trail);
	}
	for (uint32_t depth = node->depth; depth < tree->guide.count; depth++)
		starts[depth + 1] += starts[depth];
	vec_each(trail, &tree->trails)
		node->trails[starts[trail->agreed]++] = *trail;
}

/* Counts a trail that ends or turns off at `depth` for the node itself, or for a child. */
static void turn_off(struct call_tree *tree, struct call_node *node, struct trail trail,
		     uint32_t depth)
{
	struct amount amount = tree->entries[trail.entry]->amount;

	if (length_of(tree, trail) == depth) {
		amount_add(&node->self, amount);
		return;
	}

	uint32_t name = name_at(tree, trail, depth);

	vec_extend(&tree->child_by_name, (size_t)name + 1);

	uint32_t *known = &tree->child_by_name.items[name];

	if (!*known) {
		vec_push(&tree->children, (struct call_node){ .example = trail, .depth = depth });
		*known = (uint32_t)tree->children.count;
	}
	amount_add(&tree->children.items[*known - 1].total, amount);
	tree->children.items[*known - 1].trail_count++;
	vec_push(&tree->trails, trail);
	vec_push(&tree->numbers, name);
}

/* Each child that turned off takes over a part of its parent's array. */
static void deal_trails(struct call_tree *tree, struct trail *room)
{
	uint32_t *child_by_name = tree->child_by_name.items;

	vec_each(child, &tree->children) {
		child->trails = room;
		room += child->trail_count;
		child->trail_count = 0;
	}
	for (size_t i = 0; i < tree->trails.count; i++) {
		struct call_node *child =
			&tree->children.items[child_by_name[tree->numbers.items[i]] - 1];

		child->trails[child->trail_count++] = tree->trails.items[i];
	}
	vec_each(name, &tree->numbers)
		child_by_name[*name] = 0;
}

/* The trails from `first` on follow the guide further, and stay aligned. */
static void add_follower(struct call_tree *tree, const struct call_node *node, uint32_t first)
{
	struct amount gone = node->self;

	vec_each(other, &tree->children)
		amount_add(&gone, other->total);
	vec_push(&tree->children, (struct call_node){ .total = amount_less(node->total, gone),
						      .trails = node->trails + first,
						      .trail_count = node->trail_count - first,
						      .example = node->trails[first],
						      .depth = node->depth + node->length,
						      .is_aligned = true });
}

static void keep_children(struct call_tree *tree, struct call_node *node)
{
	vec_each(child, &tree->children)
		if (child->total.weight >= tree->least_weight)
			tree->children.items[node->child_count++] = *child;
	if (node->child_count)
		node->children = xmemdup(tree->children.items, node->child_count * sizeof(*node));
}

void call_node_open(struct call_tree *tree, struct call_node *node)
{
	if (node->is_open || !node->trail_count)
		return;
	node->is_open = true;
	if (!tree->recent_names)
		tree->recent_names = xcalloc(RECENT_NAMES, sizeof(*tree->recent_names));
	if (!node->is_aligned)
		align_trails(tree, node);

	uint32_t end = node->is_root ? 0 : node->trails->agreed, turned = 0;

	node->length = end - node->depth;
	tree->children.count = tree->trails.count = tree->numbers.count = 0;
	for (; turned < node->trail_count && node->trails[turned].agreed == end; turned++) {
		fetch_ahead(tree, node, turned, end);
		turn_off(tree, node, node->trails[turned], end);
	}
	deal_trails(tree, node->trails);
	if (turned < node->trail_count)
		add_follower(tree, node, turned);
	keep_children(tree, node);
}

struct call_node call_tree_root(const struct call_tree *tree, struct trail *trails, size_t count)
{
	struct call_node root = { .trails = trails,
				  .trail_count = (uint32_t)count,
				  .is_root = true };

	for (size_t i = 0; i < count; i++)
		amount_add(&root.total, tree->entries[trails[i].entry]->amount);
	return root;
}

void call_node_free(struct call_node *node)
{
	for (uint32_t i = 0; i < node->child_count; i++)
		call_node_free(&node->children[i]);
	free(node->children);
	node->children = NULL;
	node->child_count = 0;
}

uint32_t call_node_name(struct call_tree *tree, const struct call_node *node, uint32_t index)
{
	return name_at(tree, node->example, node->depth + index);
}
