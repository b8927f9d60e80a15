#include "symbols/jit_table.h"

#include "base/bisect.h"
#include "base/compare.h"
#include "symbols/symbol_table.h"

void jit_table_add(struct jit_table *table, uint64_t start, uint64_t size, uint64_t time,
		   const char *mangled, const char *name, const struct jit_body *body)
{
	if (start + size > start && table->loads.count < UINT32_MAX)
		vec_push(&table->loads,
			 (struct jit_load){ { start, start + size, name, mangled, STB_GLOBAL },
					    time,
					    table->loads.count,
					    body });
}

static int compare_loads(const void *first, const void *second)
{
	const struct jit_load *a = first, *b = second;

	return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->order, b->order);
}

static void collect_bounds(struct jit_table *table)
{
	vec_each(load, &table->loads) {
		vec_push(&table->bounds, load->symbol.start);
		vec_push(&table->bounds, load->symbol.end);
	}
	vec_sort_distinct(&table->bounds, compare_u64);
}

/* The node of the gap that holds the address; 0, which is no node, if it is below them all. */
static size_t leaf_of(const struct jit_table *table, uint64_t address)
{
	size_t low = count_up_to(table->bounds.items, table->bounds.count, address);

	return low ? table->bounds.count + low - 1 : 0;
}

static void count_in_node(struct jit_table *table, size_t node, size_t load)
{
	table->node_starts[node]++;
}

static void list_in_node(struct jit_table *table, size_t node, size_t load)
{
	table->node_loads[--table->node_starts[node]] = (uint32_t)load;
}

/* Visits the few nodes that make up each load's range, the newest load first. */
static void visit_nodes(struct jit_table *table,
			void (*visit)(struct jit_table *table, size_t node, size_t load))
{
	for (size_t load = table->loads.count; load--;) {
		const struct symbol *symbol = &table->loads.items[load].symbol;
		size_t left = leaf_of(table, symbol->start), right = leaf_of(table, symbol->end);

		for (; left < right; left /= 2, right /= 2) {
			if (left % 2)
				visit(table, left++, load);
			if (right % 2)
				visit(table, --right, load);
		}
	}
}

/* Folds a load into `sole`. False if that makes two functions. */
static bool stays_sole(const struct symbol **sole, const struct symbol *symbol)
{
	if (!*sole && symbol->name)
		*sole = symbol;
	return !symbol->name ||
	       ((*sole)->start == symbol->start && !strcmp((*sole)->name, symbol->name));
}

static const struct jit_load *listed_load(const struct jit_table *table, size_t at)
{
	return &table->loads.items[table->node_loads[at]];
}

static struct jit_summary summarize_node(const struct jit_table *table, size_t node)
{
	struct jit_summary summary = { 0 };

	for (size_t at = table->node_starts[node]; at < table->node_starts[node + 1]; at++)
		summary.is_mixed |= !stays_sole(&summary.first, &listed_load(table, at)->symbol);
	return summary;
}

void jit_table_finish(struct jit_table *table)
{
	size_t nodes;

	vec_sort(&table->loads, compare_loads);
	collect_bounds(table);
	nodes = 2 * table->bounds.count;
	table->node_starts = xcalloc(nodes + 1, sizeof(*table->node_starts));
	visit_nodes(table, count_in_node);
	for (size_t node = 0; node < nodes; node++)
		table->node_starts[node + 1] += table->node_starts[node];
	table->node_loads = xcalloc(table->node_starts[nodes], sizeof(*table->node_loads));
	visit_nodes(table, list_in_node);
	table->summaries = xcalloc(nodes, sizeof(*table->summaries));
	for (size_t node = 0; node < nodes; node++)
		table->summaries[node] = summarize_node(table, node);
}

/* The last load over the address that is not after `time`, and lies before `end`. */
static const struct jit_load *last_load(const struct jit_table *table, uint64_t address,
					uint64_t time, const struct jit_load *end)
{
	const struct jit_load *last = NULL;

	for (size_t node = leaf_of(table, address); node; node /= 2) {
		size_t first = table->node_starts[node];
		size_t past = bisect(i, first, table->node_starts[node + 1],
				     listed_load(table, i)->time <= time &&
					     (!end || listed_load(table, i) < end));

		if (past > first && (!last || listed_load(table, past - 1) > last))
			last = listed_load(table, past - 1);
	}
	return last;
}

const struct jit_load *jit_table_at_time(const struct jit_table *table, uint64_t address,
					 uint64_t time)
{
	return last_load(table, address, time, NULL);
}

const struct jit_load *jit_table_before(const struct jit_table *table, uint64_t address,
					const struct jit_load *later)
{
	return last_load(table, address, UINT64_MAX, later);
}

const struct symbol *jit_table_sole_symbol(const struct jit_table *table, uint64_t address)
{
	const struct symbol *sole = NULL;

	for (size_t node = leaf_of(table, address); node; node /= 2) {
		const struct jit_summary *summary = &table->summaries[node];

		if (summary->is_mixed || (summary->first && !stays_sole(&sole, summary->first)))
			return NULL;
	}
	return sole;
}

void jit_table_free(struct jit_table *table)
{
	vec_free(&table->loads);
	vec_free(&table->bounds);
	arena_free(&table->names);
	free(table->node_starts);
	free(table->node_loads);
	free(table->summaries);
}
