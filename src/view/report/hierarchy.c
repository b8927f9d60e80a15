#include "view/report/hierarchy.h"

#include "view/report/layout.h"
#include "view/report/plan.h"

enum {
	LEVEL_INDENT = 3
};

typedef VEC(const struct report_column *) column_list;

struct level_node {
	const struct row *row;
	struct row *sum; /* the same, above the last level */
	const struct level_node *parent;
	VEC(struct level_node *) children;
};

struct hierarchy {
	const struct report_columns *columns;
	const struct report_options *options;
	column_list figures;
	VEC(column_list) levels;
	struct level_node root;
	struct hashset sums;
	size_t printed;
	struct graph *graph;
	const struct sink *sink;
	struct outbuf *out;
	struct arena arena;
};

static void free_children(struct level_node *node)
{
	vec_each(child, &node->children)
		free_children(*child);
	vec_free(&node->children);
}

static void hierarchy_free(struct hierarchy *hierarchy)
{
	free_children(&hierarchy->root);
	vec_each(level, &hierarchy->levels)
		vec_free(level);
	vec_free(&hierarchy->levels);
	vec_free(&hierarchy->figures);
	hashset_free(&hierarchy->sums);
	arena_free(&hierarchy->arena);
}

static void find_levels(struct hierarchy *hierarchy)
{
	vec_each(column, &hierarchy->columns->list) {
		if (!column->key) {
			vec_push(&hierarchy->figures, column);
			continue;
		}
		if (!hierarchy->levels.count || !column->key->joins_level)
			vec_push(&hierarchy->levels, (column_list){ 0 });
		vec_push(&vec_last(&hierarchy->levels), column);
	}
	if (!hierarchy->levels.count)
		vec_push(&hierarchy->levels, (column_list){ 0 });
}

struct wanted_sum {
	const struct level_node *parent;
	const column_list *level;
	const struct row *row;
};

static bool is_sum(const void *item, const void *key)
{
	const struct level_node *node = item;
	const struct wanted_sum *wanted = key;

	if (node->parent != wanted->parent)
		return false;
	vec_each(column, wanted->level) {
		uint32_t at = (*column)->field.key;

		if (memcmp(&node->row->cells[at], &wanted->row->cells[at],
			   sizeof(struct key_value)) != 0)
			return false;
	}
	return true;
}

static struct level_node *add_node(struct hierarchy *hierarchy, struct level_node *parent,
				   const struct row *row)
{
	struct level_node *node = arena_alloc(&hierarchy->arena, sizeof(*node));

	node->parent = parent;
	node->row = row;
	vec_push(&parent->children, node);
	return node;
}

static struct level_node *find_sum(struct hierarchy *hierarchy, struct level_node *parent,
				   const column_list *level, const struct row *row)
{
	uint64_t hash = hash_pointer(0, parent);

	vec_each(column, level)
		hash = hash_mix(hash, hash_bytes(&row->cells[(*column)->field.key],
						 sizeof(struct key_value)));

	struct level_node *node = hashset_find(&hierarchy->sums, hash, is_sum,
					       &(struct wanted_sum){ parent, level, row });

	if (!node) {
		struct row *sum = row_sum_new(hierarchy->columns->table, row, &hierarchy->arena);

		node = add_node(hierarchy, parent, sum);
		node->sum = sum;
		hashset_add(&hierarchy->sums, hash, node);
	}
	return node;
}

static void add_row(struct hierarchy *hierarchy, const struct row *row)
{
	struct level_node *node = &hierarchy->root;

	for (size_t depth = 0; depth + 1 < hierarchy->levels.count; depth++) {
		node = find_sum(hierarchy, node, &hierarchy->levels.items[depth], row);
		row_sum_add(hierarchy->columns->table, node->sum, row);
	}
	add_node(hierarchy, node, row);
}

static int figure_margin(const struct hierarchy *hierarchy)
{
	return hierarchy->columns->separator ? 0
					     : LEVEL_INDENT * ((int)hierarchy->levels.count - 1);
}

static void print_headings(const struct hierarchy *hierarchy)
{
	scoped(outbuf_free) struct outbuf figures = { 0 };
	scoped(outbuf_free) struct outbuf keys = { 0 };
	const char *separator = hierarchy->columns->separator;
	heading_list headings = { 0 };
	int widest = 0;

	vec_each(column, &hierarchy->figures) {
		out_text(&figures, figures.size ? separator ?: "  " : "");
		out_printf(&figures, "%*s", (*column)->width, (*column)->heading);
	}
	vec_each(level, &hierarchy->levels) {
		int width = LEVEL_INDENT * (int)(level - hierarchy->levels.items);

		vec_each(column, level) {
			out_text(&keys, column != level->items ? "+" : keys.size ? " / " : "");
			out_text(&keys, (*column)->heading + strspn((*column)->heading, " "));
			width += (*column)->width + (column != level->items);
		}
		widest = MAX(widest, width);
	}
	if (figures.size)
		vec_push(&headings,
			 (struct heading){ outbuf_string(&figures),
					   (int)figures.size + figure_margin(hierarchy) });
	vec_push(&headings, (struct heading){ outbuf_string(&keys), -MAX(widest, (int)keys.size),
					      .is_unpadded = true });
	out_headings(hierarchy->out, &headings, separator);
	vec_free(&headings);
}

/* A number that is aligned on the right would pass for a deeper level's. */
static void drop_leading_spaces(struct outbuf *out, size_t start)
{
	size_t spaces = strspn(outbuf_string(out) + start, " ");

	out->size -= spaces;
	memmove(out->data + start, out->data + start + spaces, out->size - start);
}

static void print_line(struct hierarchy *hierarchy, const struct row *row, size_t depth)
{
	const struct report_columns *columns = hierarchy->columns;
	const column_list *level = &hierarchy->levels.items[depth];
	struct outbuf *out = hierarchy->out;

	out_repeat(out, ' ', LEVEL_INDENT * (ptrdiff_t)depth);
	vec_each(column, &hierarchy->figures) {
		out_cell_gap(out, column == hierarchy->figures.items, columns->separator);
		columns_print_column(columns, *column, row, false, out);
	}
	out_repeat(out, ' ', figure_margin(hierarchy));
	vec_each(column, level) {
		out_cell_gap(out, column == level->items && !hierarchy->figures.count,
			     columns->separator);

		size_t start = out->size;

		columns_print_column(columns, *column, row, column == &vec_last(level), out);
		if (level->count == 1)
			drop_leading_spaces(out, start);
	}
	out_char(out, '\n');
}

static int compare_nodes(const void *left, const void *right, void *table)
{
	return table_compare_rows(table, (*(struct level_node *const *)left)->row,
				  (*(struct level_node *const *)right)->row);
}

static struct error *print_children(struct hierarchy *hierarchy, struct level_node *node,
				    size_t depth)
{
	const struct row_table *table = hierarchy->columns->table;

	vec_sort_with(&node->children, compare_nodes, (void *)table);
	vec_each(child, &node->children) {
		if (!plan_shows_row(table, (*child)->row, hierarchy->options))
			continue;
		if (hierarchy->printed++ >= (hierarchy->options->most_rows ?: SIZE_MAX))
			break;
		print_line(hierarchy, (*child)->row, depth);
		if (hierarchy->graph && !(*child)->sum)
			TRY(graph_print(hierarchy->graph, (*child)->row));
		TRY(sink_flush_if_full(hierarchy->sink, hierarchy->out));
		TRY(print_children(hierarchy, *child, depth + 1));
	}
	return NULL;
}

struct error *hierarchy_print(const struct report_columns *columns,
			      const struct report_options *options, struct graph *graph,
			      const struct sink *sink, struct outbuf *out)
{
	scoped(hierarchy_free) struct hierarchy hierarchy = { columns, options, .graph = graph,
							      .sink = sink, .out = out };

	find_levels(&hierarchy);
	vec_each(row, &columns->table->rows)
		add_row(&hierarchy, *row);
	if (!options->omits_comments)
		print_headings(&hierarchy);
	return print_children(&hierarchy, &hierarchy.root, 0);
}
