#include "view/report/graph.h"

#include <math.h>

#include "view/report/words.h"

enum {
	TREE_MARGIN = 12,
	STEM_INDENT = 3,
	BRANCH_INDENT = 10,
	FLAT_VALUE_MARGIN = 11,
	FLAT_CALL_MARGIN = 16,
};

/* A call path that ends at `node`. Those that lead to it are found through `parent`. */
struct chain {
	const struct call_node *node;
	const struct chain *parent;
	size_t rank;
};

struct graph {
	struct graph_options options;
	const char *separator;
	const struct row_table *table;
	struct call_forest *forest;
	enum weight_unit unit;
	uint64_t whole, least; /* 100%, and the threshold's part of it unless that is relative */
	const struct sink *sink;
	struct outbuf *out;
	struct outbuf guides; /* what starts each line at the present depth */
	VEC(struct chain *) chains;
	struct arena arena;
};

struct graph *graph_new(struct row_table *table, const struct report_options *options,
			const struct sink *sink, struct outbuf *out)
{
	struct graph *graph = xcalloc(1, sizeof(*graph));
	double whole = (double)table->totals->weight;
	/* Rounded down a little, so that the table alone decides which rows are at its limit. */
	uint64_t least_row = (uint64_t)(whole * MIN(options->percent_limit, 100) / 100.001);

	graph->options = options->graph;
	graph->separator = options->separator ? options->separator : ";";
	graph->table = table;
	graph->unit = table->options.tallies[0]->weight->unit;
	graph->whole = table->totals->weight;
	graph->sink = sink;
	graph->out = out;
	if (options->graph.style != GRAPH_FRACTAL)
		graph->least = (uint64_t)MIN(whole * (options->graph.threshold / 100), 0x1p63);
	graph->forest = call_forest_new(
		table, (struct forest_options){ MAX(least_row, graph->least), graph->least,
						options->graph.by_line });
	return graph;
}

void graph_free(struct graph *graph)
{
	if (!graph)
		return;
	call_forest_free(graph->forest);
	outbuf_free(&graph->guides);
	vec_free(&graph->chains);
	free(graph);
}

static void print_value(struct graph *graph, struct amount amount, uint64_t whole)
{
	size_t start = graph->out->size;

	out_graph_value(graph->out, amount, whole, graph->options.value, graph->unit);
	if (graph->sink->colour && graph->options.value == GRAPH_PERCENT)
		colour_share(graph->out, start, percent_of(amount.weight, whole));
}

static void print_call(struct graph *graph, const struct call_node *node, uint32_t index)
{
	out_call(graph->out, call_forest_place(graph->forest, node, index),
		 call_forest_entry(graph->forest, node));
}

static size_t within_limit(const struct graph *graph, size_t count)
{
	return graph->options.print_limit ? MIN(count, graph->options.print_limit) : count;
}

/* Trees */

static void print_guides(struct graph *graph)
{
	out_bytes(graph->out, graph->guides.data, graph->guides.size);
}

static struct amount below(const struct call_node *node)
{
	return amount_less(node->total, node->self);
}

/* How many of the node's children reach the threshold. */
static size_t count_branches(const struct graph *graph, const struct call_node *node)
{
	if (graph->options.style != GRAPH_FRACTAL)
		return node->child_count;

	double least = ceil((double)below(node).weight * (graph->options.threshold / 100));
	size_t count = 0;

	while (count < node->child_count && (double)node->children[count].total.weight >= least)
		count++;
	return count;
}

static void print_fork(struct graph *graph, char guide, struct amount amount, uint64_t whole)
{
	print_guides(graph);
	out_char(graph->out, guide);
	out_text(graph->out, "--");
	print_value(graph, amount, whole);
	out_text(graph->out, "--");
}

/* Leaves the guides one level deeper. */
static void print_branch(struct graph *graph, struct call_node *node, char guide, uint64_t whole)
{
	call_forest_open(graph->forest, node);
	print_guides(graph);
	out_char(graph->out, '|');
	out_repeat(graph->out, ' ', BRANCH_INDENT);
	out_char(graph->out, '\n');
	print_fork(graph, guide, node->total, whole);
	out_char(&graph->guides, guide);
	out_repeat(&graph->guides, ' ', BRANCH_INDENT);
	for (uint32_t i = 0; i < node->length; i++) {
		if (i)
			print_guides(graph);
		print_call(graph, node, i);
		out_char(graph->out, '\n');
	}
}

/* A fractal's shares are of `whole` at each level, and it owns up to what it leaves out. */
static struct error *print_branches(struct graph *graph, const struct call_node *node,
				    uint64_t whole)
{
	bool is_fractal = graph->options.style == GRAPH_FRACTAL;
	size_t count = count_branches(graph, node), depth = graph->guides.size;
	struct amount rest = { whole, below(node).count };

	for (size_t i = 0; i < within_limit(graph, count); i++) {
		struct call_node *child = &node->children[i];

		rest = amount_less(rest, child->total);
		print_branch(graph, child, i + 1 < count || (is_fractal && rest.weight) ? '|' : ' ',
			     whole);
		TRY(sink_flush_if_full(graph->sink, graph->out));
		TRY(print_branches(graph, child, is_fractal ? below(child).weight : whole));
		graph->guides.size = depth;
	}
	if (is_fractal && rest.weight && rest.weight != whole &&
	    (rest.count || graph->options.value != GRAPH_COUNT)) {
		print_fork(graph, ' ', rest, whole);
		out_text(graph->out, "[...]\n");
	}
	return NULL;
}

/* Where a row opens with its symbol, the graph need not say it again. */
static bool repeats_row(const struct graph *graph, const struct call_node *node,
			const struct row *row)
{
	const sort_keys *keys = graph->table->options.keys;

	return keys->count && keys->items->kind == KEY_SYMBOL && !graph->options.by_line &&
	       !place_compare(call_forest_place(graph->forest, node, 0), row->cells->place);
}

/* The calls that all of a row's paths start with, which need no value. True if it printed any. */
static bool print_stem(struct graph *graph, struct call_node *node, const struct row *row)
{
	uint32_t first = repeats_row(graph, node, row);

	call_forest_open(graph->forest, node);
	for (uint32_t i = 0; i < within_limit(graph, node->length - first); i++) {
		print_guides(graph);
		if (!i) {
			out_text(graph->out, "|\n");
			print_guides(graph);
			out_repeat(graph->out, '-', STEM_INDENT);
			out_repeat(&graph->guides, ' ', STEM_INDENT);
		}
		print_call(graph, node, first + i);
		out_char(graph->out, '\n');
	}
	return node->length > first;
}

static struct error *print_tree(struct graph *graph, struct call_node *top, const struct row *row)
{
	uint64_t weight = row->amounts->total.weight;
	bool has_stem = false;

	graph->guides.size = 0;
	out_repeat(&graph->guides, ' ', TREE_MARGIN);
	if (count_branches(graph, top) == 1 && top->children->total.weight == weight) {
		top = top->children;
		has_stem = print_stem(graph, top, row);
	}
	TRY(print_branches(graph, top,
			   graph->options.style == GRAPH_FRACTAL ? weight : graph->whole));
	if (has_stem || count_branches(graph, top))
		out_char(graph->out, '\n');
	return NULL;
}

/* Lists of whole paths */

static void gather_chains(struct graph *graph, struct call_node *node, const struct chain *parent)
{
	struct chain *chain = arena_alloc(&graph->arena, sizeof(*chain));

	call_forest_open(graph->forest, node);
	*chain = (struct chain){ node, parent, graph->chains.count };
	if (parent && node->self.weight && node->self.weight >= graph->least)
		vec_push(&graph->chains, chain);
	for (size_t i = 0; i < node->child_count; i++)
		gather_chains(graph, &node->children[i], chain);
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = *(struct chain *const *)left, *b = *(struct chain *const *)right;
	int order = ORDER(b->node->self.weight, a->node->self.weight);

	return order ? order : ORDER(a->rank, b->rank);
}

static void print_chain(struct graph *graph, const struct chain *chain)
{
	if (!chain->parent)
		return;
	print_chain(graph, chain->parent);
	for (uint32_t i = 0; i < chain->node->length; i++) {
		if (graph->options.style == GRAPH_FLAT) {
			out_char(graph->out, '\n');
			out_repeat(graph->out, ' ', FLAT_CALL_MARGIN);
		} else {
			out_text(graph->out, i || chain->parent->parent ? graph->separator : " ");
		}
		print_call(graph, chain->node, i);
	}
}

static struct error *print_chains(struct graph *graph, struct call_node *root)
{
	bool is_flat = graph->options.style == GRAPH_FLAT;

	graph->chains.count = 0;
	gather_chains(graph, root, NULL);
	vec_sort(&graph->chains, compare_chains);
	for (size_t i = 0; i < within_limit(graph, graph->chains.count); i++) {
		const struct chain *chain = graph->chains.items[i];

		out_repeat(graph->out, ' ', is_flat ? FLAT_VALUE_MARGIN : 0);
		print_value(graph, is_flat ? chain->node->total : chain->node->self, graph->whole);
		print_chain(graph, chain);
		out_text(graph->out, is_flat ? "\n\n" : "\n");
		TRY(sink_flush_if_full(graph->sink, graph->out));
	}
	return NULL;
}

struct error *graph_print(struct graph *graph, const struct row *row)
{
	enum graph_style style = graph->options.style;
	struct call_node *root = call_forest_tree(graph->forest, row);
	struct error *error = style == GRAPH_FLAT || style == GRAPH_FOLDED
				      ? print_chains(graph, root)
				      : print_tree(graph, root, row);

	call_forest_clear(graph->forest);
	arena_free(&graph->arena);
	return error;
}
