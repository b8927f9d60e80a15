#include "view/browser/outline.h"

struct outline *outline_new(const struct listing *listing)
{
	struct outline *outline = xcalloc(1, sizeof(*outline));
	struct item *root = &outline->root;

	outline->listing = listing;
	root->child_count = listing->rows.count;
	root->children = arena_alloc(&outline->arena, root->child_count * sizeof(*root));
	for (size_t i = 0; i < root->child_count; i++)
		root->children[i] = (struct item){
			.parent = root,
			.row = listing->rows.items[i],
			.is_loaded = !plan_has_graphs(&listing->table->options),
		};
	return outline;
}

void outline_free(struct outline *outline)
{
	if (!outline)
		return;
	if (outline->forest)
		call_forest_free(outline->forest);
	arena_free(&outline->arena);
	free(outline);
}

/* As in the printed graph, a fractal's stem is no level of its own. */
static uint64_t whole_below(const struct outline *outline, const struct item *item)
{
	uint64_t of_row = item->row->amounts->total.weight;

	if (outline->listing->options.graph.style != GRAPH_FRACTAL)
		return outline->listing->table->totals->weight;
	if (!item->level || (item->level == 1 && item->node->total.weight == of_row))
		return of_row;
	return amount_less(item->node->total, item->node->self).weight;
}

static size_t count_shown(const struct graph_options *graph, const struct call_node *node,
			  uint64_t whole)
{
	size_t count = 0;

	while (count < node->child_count &&
	       percent_of(node->children[count].total.weight, whole) >= graph->threshold)
		count++;
	return graph->print_limit ? MIN(count, graph->print_limit) : count;
}

static void load(struct outline *outline, struct item *item)
{
	const struct graph_options *graph = &outline->listing->options.graph;

	if (item->is_loaded)
		return;
	item->is_loaded = true;
	if (!outline->forest)
		outline->forest =
			call_forest_new(outline->listing->table,
					(struct forest_options){ .by_line = graph->by_line });
	if (item->level)
		call_forest_open(outline->forest, item->node);
	else
		item->node = call_forest_tree(outline->forest, item->row);

	uint64_t whole = whole_below(outline, item);

	item->child_count = count_shown(graph, item->node, whole);
	item->children = arena_alloc(&outline->arena, item->child_count * sizeof(*item));
	for (size_t i = 0; i < item->child_count; i++)
		item->children[i] = (struct item){
			.parent = item,
			.row = item->row,
			.node = &item->node->children[i],
			.whole = whole,
			.level = item->level + 1,
			.is_unfolded = item->unfolds_children,
			.unfolds_children = item->unfolds_children,
		};
}

/* A folded row is taken to have a graph, so that a table can be shown without working any out. */
bool outline_can_fold(struct outline *outline, struct item *item)
{
	if (item->level || item->is_unfolded)
		load(outline, item);
	return !item->is_loaded || item->child_count || (item->level && item->node->length > 1);
}

static uint32_t own_lines(struct outline *outline, struct item *item)
{
	if (!item->level || !item->is_unfolded)
		return 1;
	load(outline, item);
	return item->node->length;
}

static bool shows_children(struct outline *outline, struct item *item)
{
	if (item->is_unfolded)
		load(outline, item);
	return item->is_unfolded && item->child_count;
}

static struct item *last_child(const struct item *item)
{
	return &item->children[item->child_count - 1];
}

static struct outline_line last_line_of(struct outline *outline, struct item *item)
{
	while (shows_children(outline, item))
		item = last_child(item);
	return (struct outline_line){ item, own_lines(outline, item) - 1 };
}

static bool step_down(struct outline *outline, struct outline_line *line)
{
	struct item *item = line->item;

	if (line->call + 1 < own_lines(outline, item)) {
		line->call++;
		return true;
	}
	if (shows_children(outline, item)) {
		*line = (struct outline_line){ item->children };
		return true;
	}
	while (item->parent && item == last_child(item->parent))
		item = item->parent;
	if (item->parent)
		*line = (struct outline_line){ item + 1 };
	return item->parent;
}

static bool step_up(struct outline *outline, struct outline_line *line)
{
	struct item *item = line->item;

	if (line->call)
		line->call--;
	else if (item != item->parent->children)
		*line = last_line_of(outline, item - 1);
	else if (item->level)
		*line = (struct outline_line){ item->parent, own_lines(outline, item->parent) - 1 };
	else
		return false;
	return true;
}

int outline_move(struct outline *outline, struct outline_line *line, int distance)
{
	int moved = 0;

	while (line->item && moved < distance && step_down(outline, line))
		moved++;
	while (line->item && moved > distance && step_up(outline, line))
		moved--;
	return moved;
}

struct outline_line outline_row(struct outline *outline, size_t index)
{
	return (struct outline_line){ index < outline->root.child_count
					      ? &outline->root.children[index]
					      : NULL };
}

struct outline_line outline_last(struct outline *outline)
{
	return outline->root.child_count ? last_line_of(outline, last_child(&outline->root))
					 : (struct outline_line){ 0 };
}

void item_unfold_all(struct item *item, bool is_unfolded)
{
	item->is_unfolded = item->unfolds_children = is_unfolded;
	for (size_t i = 0; i < item->child_count; i++)
		item_unfold_all(&item->children[i], is_unfolded);
}

struct item *item_top(struct item *item)
{
	while (item->level)
		item = item->parent;
	return item;
}

const struct code_place *outline_place(struct outline *outline, struct outline_line line)
{
	return call_forest_place(outline->forest, line.item->node, line.call);
}

struct fold_copier {
	struct outline *outline, *from;
	struct outline_line cursor, found;
};

/* As samples come and go, runs of calls split and join. So a line is known by its path alone. */
static struct outline_line twin_below(struct fold_copier *copier, struct outline_line above,
				      struct outline_line wanted)
{
	struct outline *outline = copier->outline;
	const struct code_place *place = outline_place(copier->from, wanted);
	struct item *item = above.item;

	load(outline, item);
	if (item->level && above.call + 1 < item->node->length) {
		above.call++;
		return place_compare(outline_place(outline, above), place)
			       ? (struct outline_line){ 0 }
			       : above;
	}
	for (size_t i = 0; i < item->child_count; i++) {
		struct outline_line line = { &item->children[i] };

		if (!place_compare(outline_place(outline, line), place))
			return line;
	}
	return (struct outline_line){ 0 };
}

static bool holds(const struct item *item, const struct item *inner)
{
	while (inner && inner != item)
		inner = inner->parent;
	return inner;
}

/* `twin` is the line that stands for the item's first. */
static void copy_item(struct fold_copier *copier, struct item *item, struct outline_line twin)
{
	const struct outline_line cursor = copier->cursor;
	bool has_cursor = holds(item, cursor.item);
	uint32_t count = own_lines(copier->from, item);

	for (uint32_t call = 0; call < count; call++) {
		if (call)
			twin = twin_below(copier, twin, (struct outline_line){ item, call });
		if (!twin.item)
			return;
		if (has_cursor && (cursor.item != item || call <= cursor.call))
			copier->found = twin;
		if (!twin.call) {
			twin.item->is_unfolded = item->is_unfolded;
			twin.item->unfolds_children = item->unfolds_children;
		}
	}
	for (size_t i = 0; item->is_unfolded && i < item->child_count; i++) {
		struct item *child = &item->children[i];

		if (child->is_unfolded != item->unfolds_children || child->is_loaded ||
		    child == cursor.item)
			copy_item(copier, child,
				  twin_below(copier, twin, (struct outline_line){ child }));
	}
}

struct outline_line outline_copy_folds(struct outline *outline, struct outline *from,
				       struct outline_line cursor)
{
	struct fold_copier copier = { outline, from, cursor };
	const struct listing *listing = outline->listing;
	bool unfolds = from->root.unfolds_children;

	item_unfold_all(&outline->root, unfolds);
	for (size_t i = 0; i < from->root.child_count && listing->rows.count; i++) {
		struct item *row = &from->root.children[i];

		if (row->is_unfolded == unfolds && !row->node && row != cursor.item)
			continue;

		struct outline_line twin =
			outline_row(outline, listing_find_row(listing, row->row));

		if (twin.item)
			copy_item(&copier, row, twin);
	}
	return copier.found;
}
