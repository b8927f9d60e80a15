/* A group is worked through at once, so that its rows stay in the processor's cache. */
#include "analysis/profile/rows.h"

#include "base/radix.h"

enum {
	FETCH_AHEAD = 8
};

struct row_group {
	struct key_value *cells; /* zero where they describe a frame */
	uint32_t index;
	uint32_t first_entry, entry_count, first_row, row_count;
};

struct rows_of_frame {
	const struct row_group *group; /* for which they hold */
	struct row *as_leaf, *as_caller;
};

struct builder {
	struct row_table table;
	struct code_places *places;
	size_t key_count;
	bool has_frame_keys;
	VEC(struct row_group *) groups;
	VEC(struct row *) rows_by_group;
	uint32_t *tally_of_entry;
	struct key_value *cells; /* those being looked up */
	uint32_t visits;
	struct arena arena;

	/* Of the group at hand: */
	struct row_group *group;
	struct hashset rows;
	VEC(struct rows_of_frame) by_frame;
};

static size_t cells_size(const struct builder *builder)
{
	return builder->key_count * sizeof(struct key_value);
}

/* Groups and rows start with their cells. */
static bool has_cells(const void *item, const void *key)
{
	const struct builder *builder = key;

	return !memcmp(*(struct key_value *const *)item, builder->cells, cells_size(builder));
}

static struct row_group *group_of(struct builder *builder, struct hashset *groups,
				  const struct tally *tally, const struct profile_entry *entry)
{
	struct key_value *cell = builder->cells;

	vec_each(key, builder->table.options.keys)
		*cell++ = key_is_of_frame(key) ? (struct key_value){ 0 }
					       : cell_of_entry(key, tally, entry, builder->places);

	uint64_t hash = hash_bytes(builder->cells, cells_size(builder));
	struct row_group *group = hashset_find(groups, hash, has_cells, builder);

	if (!group) {
		group = arena_alloc(&builder->arena, sizeof(*group));
		group->cells = arena_copy(&builder->arena, builder->cells, cells_size(builder));
		group->index = (uint32_t)builder->groups.count;
		hashset_add(groups, hash, group);
		vec_push(&builder->groups, group);
	}
	return group;
}

/* A counting sort, which keeps the order within each group. */
static void group_entries(struct builder *builder)
{
	struct row_table *table = &builder->table;
	const struct table_options *options = &table->options;
	scoped(hashset_free) struct hashset groups = { 0 };

	for (size_t i = 0; i < options->tally_count; i++)
		table->entry_count += options->tallies[i]->entries.count;

	autofree struct row_group **chosen = xcalloc(table->entry_count, sizeof(void *));
	uint32_t taken = 0;

	for (size_t i = 0, next = 0; i < options->tally_count; i++)
		vec_each(entry, &options->tallies[i]->entries) {
			struct row_group *group =
				group_of(builder, &groups, options->tallies[i], *entry);

			group->entry_count++;
			chosen[next++] = group;
		}
	vec_each(group, &builder->groups) {
		(*group)->first_entry = taken;
		taken += (*group)->entry_count;
		(*group)->entry_count = 0;
	}
	table->entries = xcalloc(table->entry_count, sizeof(*table->entries));
	builder->tally_of_entry = xcalloc(table->entry_count, sizeof(*builder->tally_of_entry));
	for (uint32_t i = 0, next = 0; i < options->tally_count; i++)
		vec_each(entry, &options->tallies[i]->entries) {
			struct row_group *group = chosen[next++];
			uint32_t at = group->first_entry + group->entry_count++;

			table->entries[at] = *entry;
			builder->tally_of_entry[at] = i;
		}
}

static void enter_group(struct builder *builder, struct row_group *group)
{
	if (builder->group == group)
		return;
	builder->group = group;
	memcpy(builder->cells, group->cells, cells_size(builder));
	hashset_free(&builder->rows);
	for (uint32_t i = 0; builder->has_frame_keys && i < group->row_count; i++) {
		struct row *row = builder->rows_by_group.items[group->first_row + i];

		hashset_add(&builder->rows, hash_bytes(row->cells, cells_size(builder)), row);
	}
}

static bool has_facts(const struct row_table *table)
{
	return table->options.layout && table->options.layout->facts;
}

static struct row *new_row(const struct row_table *table, struct key_value *cells,
			   const struct profile_entry *entry, struct arena *arena)
{
	struct row *row = arena_alloc(arena, sizeof(*row));

	row->cells = cells;
	row->amounts = arena_alloc(arena, table->column_count * sizeof(*row->amounts));
	if (has_facts(table))
		row->by_facts = arena_alloc(arena, table->column_count * sizeof(*row->by_facts));
	row->entry = entry;
	return row;
}

struct row *row_sum_new(const struct row_table *table, const struct row *like, struct arena *arena)
{
	struct row *sum = new_row(table, like->cells, like->entry, arena);

	sum->index = like->index;
	return sum;
}

void row_sum_add(const struct row_table *table, struct row *sum, const struct row *row)
{
	for (size_t i = 0; i < table->column_count; i++) {
		amount_add(&sum->amounts[i].self, row->amounts[i].self);
		amount_add(&sum->amounts[i].total, row->amounts[i].total);
		if (!row->by_facts)
			continue;
		sum->by_facts[i].total_latency += row->by_facts[i].total_latency;
		for (size_t figure = FIGURE_LATENCY; figure < FIGURE_END; figure++)
			sum->by_facts[i].self[figure] += row->by_facts[i].self[figure];
	}
}

static struct row *add_row(struct builder *builder, struct key_value *cells,
			   const struct profile_entry *entry)
{
	struct row *row = new_row(&builder->table, cells, entry, &builder->arena);

	row->group = builder->group->index;
	if (!builder->group->row_count++)
		builder->group->first_row = (uint32_t)builder->rows_by_group.count;
	vec_push(&builder->rows_by_group, row);
	vec_push(&builder->table.rows, row);
	return row;
}

/* The row of a caller or, with NULL, of the leaf; NULL if the filter hides it. */
static NEVER_INLINE struct row *
learn_row(struct builder *builder, const struct profile_entry *entry, const struct frame *caller)
{
	const struct table_options *options = &builder->table.options;
	const struct frame *frame = caller ? caller : entry->frame;
	size_t size = cells_size(builder);

	if ((options->filters_rows && !tally_admits(options->tallies[0], entry, caller)) ||
	    (options->module && frame->module != options->module))
		return NULL;
	for (size_t i = 0; i < builder->key_count; i++)
		if (key_is_of_frame(&options->keys->items[i]))
			builder->cells[i] = cell_of_frame(&options->keys->items[i], entry, caller,
							  builder->places);

	uint64_t hash = hash_bytes(builder->cells, size);
	struct row *row = hashset_find(&builder->rows, hash, has_cells, builder);

	if (!row) {
		row = add_row(builder, arena_copy(&builder->arena, builder->cells, size), entry);
		hashset_add(&builder->rows, hash, row);
	}
	return row;
}

ALWAYS_INLINE struct row *find_row(struct builder *builder, const struct profile_entry *entry,
				   const struct frame *frame, bool is_leaf)
{
	vec_extend(&builder->by_frame, (size_t)frame->index + 1);

	struct rows_of_frame *known = &builder->by_frame.items[frame->index];
	struct row **row = is_leaf ? &known->as_leaf : &known->as_caller;

	if (unlikely(known->group != builder->group))
		*known = (struct rows_of_frame){ builder->group };
	if (unlikely(!*row))
		*row = learn_row(builder, entry, is_leaf ? NULL : frame);
	return *row;
}

/* The row of a group that is not split by frames. */
static struct row *only_row(struct builder *builder, const struct profile_entry *entry)
{
	const struct row_group *group = builder->group;

	return group->row_count ? builder->rows_by_group.items[group->first_row]
				: add_row(builder, group->cells, entry);
}

/* The leaf's row comes first, and then each caller's once, however often it recurs. */
ALWAYS_INLINE void visit_entry(struct builder *builder, uint32_t at, row_visitor *visit_leaf,
			       row_visitor *visit_caller, void *self)
{
	const struct row_table *table = &builder->table;
	const struct profile_entry *entry = table->entries[at];

	if (!builder->has_frame_keys) {
		visit_leaf(self, only_row(builder, entry), at, 0);
		return;
	}
	if (at + 2 * FETCH_AHEAD < table->entry_count) {
		__builtin_prefetch(&table->entries[at + 2 * FETCH_AHEAD]->amount);
		__builtin_prefetch(&table->entries[at + 2 * FETCH_AHEAD]->stack);
		__builtin_prefetch(table->entries[at + FETCH_AHEAD]->stack);
	}

	struct row *row = find_row(builder, entry, entry->frame, true);
	uint32_t visit = ++builder->visits;

	if (row) {
		row->last_visit = visit;
		visit_leaf(self, row, at, 0);
	}
	if (!table->options.has_children)
		return;

	const struct stack *stack = entry->stack;
	enum call_order order = table->options.order;

	for (uint32_t position = 0, depth = stack->depth; position < depth; position++) {
		row = find_row(builder, entry, stack_call(stack, order, position), false);
		if (row && row->last_visit != visit) {
			row->last_visit = visit;
			visit_caller(self, row, at, position);
		}
	}
}

static size_t column_of(const struct builder *builder, uint32_t entry)
{
	return builder->table.options.is_merged ? 0 : builder->tally_of_entry[entry];
}

/* What one entry adds. */
struct summand {
	struct amount amount;
	size_t column;
	uint32_t depth; /* of its stack; 0 unless rows go by depth */
};

static inline void add_caller(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	const struct summand *summand = self;

	amount_add(&row->amounts[summand->column].total, summand->amount);
	row->entry_count += !summand->column;
	if (summand->depth)
		row->depth = MAX(row->depth, summand->depth - position);
}

static inline void add_leaf(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	const struct summand *summand = self;

	amount_add(&row->amounts[summand->column].self, summand->amount);
	add_caller(self, row, entry, position);
}

/* What one entry adds to the figures of its facts. */
struct fact_summand {
	size_t column;
	double weight, latency;
	enum figure mode; /* FIGURE_SHARE if it is none that has a column */
};

static void add_caller_facts(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	const struct fact_summand *summand = self;

	row->by_facts[summand->column].total_latency += summand->latency;
}

static void add_leaf_facts(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	const struct fact_summand *summand = self;

	row->by_facts[summand->column].self[FIGURE_LATENCY] += summand->latency;
	row->by_facts[summand->column].self[summand->mode] += summand->weight;
	add_caller_facts(self, row, entry, position);
}

static enum figure figure_of_mode(int64_t mode)
{
	return mode == PERF_RECORD_MISC_KERNEL	       ? FIGURE_IN_KERNEL
	       : mode == PERF_RECORD_MISC_USER	       ? FIGURE_IN_USER
	       : mode == PERF_RECORD_MISC_GUEST_KERNEL ? FIGURE_IN_GUEST_KERNEL
	       : mode == PERF_RECORD_MISC_GUEST_USER   ? FIGURE_IN_GUEST_USER
						       : FIGURE_SHARE;
}

static NEVER_INLINE void add_facts(struct builder *builder, uint32_t at)
{
	struct row_table *table = &builder->table;
	const struct tally *tally = table->options.tallies[builder->tally_of_entry[at]];
	const struct profile_entry *entry = table->entries[at];
	struct fact_summand summand = { column_of(builder, at), (double)entry->amount.weight,
					.mode = FIGURE_SHARE };

	if (tally->facts & FACT_BIT(FACT_PARALLELISM))
		summand.latency =
			summand.weight / (double)tally_fact(tally, entry, FACT_PARALLELISM).number;
	if (tally->facts & FACT_BIT(FACT_CPU_MODE))
		summand.mode = figure_of_mode(tally_fact(tally, entry, FACT_CPU_MODE).number);
	visit_entry(builder, at, add_leaf_facts, add_caller_facts, &summand);
	if (table->options.is_relative)
		table->latencies[summand.column] += summand.latency;
}

static void add_group(struct builder *builder, struct row_group *group)
{
	const struct table_options *options = &builder->table.options;

	enter_group(builder, group);
	for (uint32_t at = group->first_entry; at < group->first_entry + group->entry_count; at++) {
		const struct profile_entry *entry = builder->table.entries[at];
		struct summand summand = { entry->amount, column_of(builder, at) };

		if (options->has_children && options->has_trees)
			summand.depth = entry->stack->depth;
		visit_entry(builder, at, add_leaf, add_caller, &summand);
		if (unlikely(has_facts(&builder->table)))
			add_facts(builder, at);
		if (options->is_relative)
			amount_add(&builder->table.totals[summand.column], entry->amount);
	}
}

static long double figure_of(const struct row *row, size_t column, struct table_field field)
{
	struct amount amount =
		field.is_total ? row->amounts[column].total : row->amounts[column].self;

	if (field.figure < FIGURE_LATENCY)
		return field.figure == FIGURE_COUNT ? amount.count : amount.weight;
	return field.is_total ? row->by_facts[column].total_latency
			      : row->by_facts[column].self[field.figure];
}

double row_share(const struct row_table *table, const struct row *row, size_t column,
		 struct table_field field)
{
	double whole = field.figure == FIGURE_LATENCY ? table->latencies[column]
						      : (double)table->totals[column].weight;

	return whole ? 100.0 * (double)figure_of(row, column, field) / whole : 0;
}

static bool has_ranking(const struct row_table *table)
{
	return table->options.layout && table->options.layout->ranking.count;
}

static int compare_ranks(const struct row_table *table, const struct row *a, const struct row *b)
{
	size_t column = table->options.leading_column;

	vec_each(field, &table->options.layout->ranking) {
		int order =
			field->is_key
				? cell_compare(&a->cells[field->key], &b->cells[field->key])
				: ORDER(figure_of(b, column, *field), figure_of(a, column, *field));

		if (order)
			return order;
	}
	return 0;
}

int table_compare_rows(const struct row_table *table, const struct row *a, const struct row *b)
{
	size_t leading = table->options.leading_column;
	int order = has_ranking(table) ? compare_ranks(table, a, b) : 0;

	if (!order)
		order = ORDER(b->amounts[leading].total.weight, a->amounts[leading].total.weight);
	for (size_t i = 0; i < table->column_count && !order; i++)
		order = ORDER(b->amounts[i].total.weight, a->amounts[i].total.weight);
	/* A caller goes before what it called. */
	if (!order)
		order = table->options.order == ORDER_CALLER ? ORDER(b->depth, a->depth)
							     : ORDER(a->depth, b->depth);
	for (size_t i = 0; i < table->column_count && !order; i++)
		order = ORDER(b->amounts[i].self.weight, a->amounts[i].self.weight);
	for (size_t i = 0; i < table->options.keys->count && !order; i++)
		order = cell_compare(&a->cells[i], &b->cells[i]);
	return order ? order : ORDER(a->index, b->index);
}

static int compare_rows(const void *left, const void *right, void *table)
{
	return table_compare_rows(table, *(struct row *const *)left, *(struct row *const *)right);
}

/* Most rows differ in weight or depth, and those are put in order with no comparison. */
static void sort_rows(struct row_table *table)
{
	size_t count = table->rows.count;
	struct row **rows = table->rows.items;
	bool is_by_weight = !has_ranking(table);

	if (count < 2)
		return;

	autofree struct row **unsorted = xmemdup(rows, count * sizeof(void *));
	autofree uint64_t *keys = xreallocarray(NULL, count, sizeof(*keys));
	autofree uint64_t *weights = xreallocarray(NULL, count, sizeof(*weights));
	autofree uint32_t *depths = xreallocarray(NULL, count, sizeof(*depths));
	autofree uint32_t *order = xreallocarray(NULL, count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++) {
		/* Further columns would decide before the depth does. */
		uint32_t depth = table->column_count == 1 && is_by_weight ? rows[i]->depth : 0;

		keys[i] = depths[i] = table->options.order == ORDER_CALLER ? ~depth : depth;
		weights[i] = is_by_weight
				     ? rows[i]->amounts[table->options.leading_column].total.weight
				     : 0;
		order[i] = rows[i]->index = i;
	}
	radix_sort(keys, order, count);
	for (size_t i = 0; i < count; i++)
		keys[i] = ~weights[order[i]];
	radix_sort(keys, order, count);
	for (size_t start = 0, end = 0; start < count; start = end) {
		for (; end < count && keys[end] == keys[start] &&
		       depths[order[end]] == depths[order[start]];
		     end++)
			rows[end] = unsorted[order[end]];
		qsort_r(rows + start, end - start, sizeof(void *), compare_rows, table);
		for (size_t i = start; i < end; i++)
			rows[i]->index = (uint32_t)i;
	}
}

struct row_table *table_new(struct session *session, const struct table_options *options)
{
	struct builder *builder = xcalloc(1, sizeof(*builder));
	struct row_table *table = &builder->table;

	table->options = *options;
	table->session = session;
	table->column_count = options->is_merged ? 1 : options->tally_count;
	table->totals = arena_alloc(&builder->arena, table->column_count * sizeof(*table->totals));
	table->latencies = arena_alloc(&builder->arena, table->column_count * sizeof(double));
	builder->places =
		places_new(session, (struct place_options){ .full_paths = options->full_paths });
	builder->key_count = options->keys->count;
	builder->has_frame_keys = sort_keys_have_frames(options->keys);
	builder->cells = arena_alloc(&builder->arena, cells_size(builder));
	group_entries(builder);
	vec_each(group, &builder->groups)
		add_group(builder, *group);
	for (size_t i = 0; i < options->tally_count && !options->is_relative; i++) {
		size_t column = options->is_merged ? 0 : i;

		amount_add(&table->totals[column], options->tallies[i]->total);
		table->latencies[column] += options->tallies[i]->latency;
	}
	sort_rows(table);
	return table;
}

struct row_range {
	size_t first, count;
	row_visitor *visit;
	void *self;
};

static inline void visit_if_in_range(void *self, struct row *row, uint32_t entry, uint32_t position)
{
	const struct row_range *range = self;

	if (row->index - range->first < range->count)
		range->visit(range->self, row, entry, position);
}

void table_visit(struct row_table *table, size_t first, size_t count, row_visitor *visit,
		 void *self)
{
	struct builder *builder = container_of(table, struct builder, table);
	struct row_range range = { first, count, visit, self };
	autofree bool *is_done = xcalloc(builder->groups.count, sizeof(*is_done));

	for (size_t i = first; i < first + count; i++) {
		struct row_group *group = builder->groups.items[table->rows.items[i]->group];
		uint32_t end = group->first_entry + group->entry_count;

		if (is_done[group->index])
			continue;
		is_done[group->index] = true;
		enter_group(builder, group);
		for (uint32_t at = group->first_entry; at < end && !column_of(builder, at); at++)
			visit_entry(builder, at, visit_if_in_range, visit_if_in_range, &range);
	}
}

void table_free(struct row_table *table)
{
	struct builder *builder = container_of(table, struct builder, table);

	vec_free(&builder->groups);
	vec_free(&builder->rows_by_group);
	vec_free(&builder->by_frame);
	free(builder->tally_of_entry);
	free(table->entries);
	hashset_free(&builder->rows);
	places_free(builder->places);
	vec_free(&table->rows);
	arena_free(&builder->arena);
	free(builder);
}
