#include "analysis/profile/rows.h"

/* The rows whose keys differ only in those that describe a frame. */
struct row_group {
	struct key_value *cells;
	struct intmap by_caller, by_leaf; /* from a frame to its row */
};

struct builder {
	struct row_table table;
	struct code_places *places;
	size_t key_count;
	bool has_frame_keys;
	struct hashset contexts, rows; /* each starts with its cells */
	struct key_value *cells;       /* those being looked up */
	uint32_t visits;
	struct arena arena;
};

static size_t cells_size(const struct builder *builder)
{
	return builder->key_count * sizeof(struct key_value);
}

static bool has_cells(const void *item, const void *key)
{
	const struct builder *builder = key;

	return !memcmp(*(struct key_value *const *)item, builder->cells, cells_size(builder));
}

/* The context or row that has the builder's cells. `is_new` says if the rest is still zero. */
static void *intern_cells(struct builder *builder, struct hashset *set, size_t size, bool *is_new)
{
	uint64_t hash = hash_bytes(builder->cells, cells_size(builder));
	struct key_value **item = hashset_find(set, hash, has_cells, builder);

	*is_new = !item;
	if (!item) {
		item = arena_alloc(&builder->arena, size);
		*item = arena_copy(&builder->arena, builder->cells, cells_size(builder));
		hashset_add(set, hash, item);
	}
	return item;
}

static void fill_entry_cells(struct builder *builder, const struct tally *tally,
			     const struct profile_entry *entry)
{
	struct key_value *cell = builder->cells;

	vec_each(key, builder->table.options.keys)
		*cell++ = key_is_of_frame(key) ? (struct key_value){ 0 }
					       : cell_of_entry(key, tally, entry, builder->places);
}

static struct row *intern_row(struct builder *builder, const struct profile_entry *entry)
{
	struct row_table *table = &builder->table;
	bool is_new;
	struct row *row = intern_cells(builder, &builder->rows, sizeof(*row), &is_new);

	if (is_new) {
		row->amounts =
			arena_alloc(&builder->arena, table->column_count * sizeof(*row->amounts));
		row->entry = entry;
		vec_push(&table->rows, row);
	}
	return row;
}

/* The row of a caller or, with NULL, of the leaf; NULL if the filter hides it. */
static NEVER_INLINE struct row *
learn_row(struct builder *builder, const struct profile_entry *entry, const struct frame *caller)
{
	const struct table_options *options = &builder->table.options;
	const struct frame *frame = caller ? caller : entry->frame;

	if ((options->frame_filter && !tally_admits(options->tallies[0], entry, caller)) ||
	    (options->module && frame->module != options->module))
		return NULL;
	for (size_t i = 0; i < builder->key_count; i++)
		if (key_is_of_frame(&options->keys->items[i]))
			builder->cells[i] = cell_of_frame(&options->keys->items[i], entry, caller,
							  builder->places);
	return intern_row(builder, entry);
}

static inline struct row *find_row(struct builder *builder, struct intmap *known,
				   const struct profile_entry *entry, const struct frame *caller)
{
	uintptr_t frame = (uintptr_t)(caller ? caller : entry->frame);
	struct row *row = intmap_get(known, frame);

	if (unlikely(!row) && (row = learn_row(builder, entry, caller)))
		intmap_put(known, frame, row);
	return row;
}

/* The leaf's row comes first, and then each caller's once, however often it recurs. */
ALWAYS_INLINE void visit_entry(struct builder *builder, const struct tally *tally,
			       const struct profile_entry *entry, row_visitor *visit_leaf,
			       row_visitor *visit_caller, void *self)
{
	fill_entry_cells(builder, tally, entry);
	if (!builder->has_frame_keys) {
		visit_leaf(self, intern_row(builder, entry), entry, 0);
		return;
	}

	bool is_new;
	struct row_group *context =
		intern_cells(builder, &builder->contexts, sizeof(*context), &is_new);
	struct row *row = find_row(builder, &context->by_leaf, entry, NULL);
	uint32_t visit = ++builder->visits;

	if (row) {
		row->last_visit = visit;
		visit_leaf(self, row, entry, 0);
	}
	if (!builder->table.options.has_children)
		return;
	for (uint32_t position = 0; position < entry->stack->depth; position++) {
		row = find_row(builder, &context->by_caller, entry,
			       table_frame(&builder->table, entry->stack, position));
		if (row && row->last_visit != visit) {
			row->last_visit = visit;
			visit_caller(self, row, entry, position);
		}
	}
}

struct summing {
	size_t column;
	bool measures_depth;
};

static void add_caller(void *self, struct row *row, const struct profile_entry *entry,
		       uint32_t position)
{
	const struct summing *summing = self;

	amount_add(&row->amounts[summing->column].total, entry->amount);
	if (summing->measures_depth)
		row->depth = MAX(row->depth, entry->stack->depth - position);
}

static void add_leaf(void *self, struct row *row, const struct profile_entry *entry,
		     uint32_t position)
{
	struct summing *summing = self;

	amount_add(&row->amounts[summing->column].self, entry->amount);
	add_caller(self, row, entry, position);
}

static void add_tally(struct builder *builder, const struct tally *tally, size_t column)
{
	const struct table_options *options = &builder->table.options;
	struct amount *total = &builder->table.totals[column];
	struct summing summing = { column, options->has_children && options->has_trees };

	vec_each(entry, &tally->entries) {
		visit_entry(builder, tally, *entry, add_leaf, add_caller, &summing);
		if (options->is_relative)
			amount_add(total, (*entry)->amount);
	}
	if (!options->is_relative)
		amount_add(total, tally->total);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	const struct row_table *table = context;
	int order = 0;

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

static void number_rows(struct row_table *table)
{
	for (size_t i = 0; i < table->rows.count; i++)
		table->rows.items[i]->index = (uint32_t)i;
}

struct row_table *table_new(struct session *session, const struct table_options *options)
{
	struct builder *builder = xcalloc(1, sizeof(*builder));
	struct row_table *table = &builder->table;

	table->options = *options;
	table->session = session;
	table->column_count = options->is_merged ? 1 : options->tally_count;
	table->totals = arena_alloc(&builder->arena, table->column_count * sizeof(*table->totals));
	builder->places =
		places_new(session, (struct place_options){ .full_paths = options->full_paths });
	builder->key_count = options->keys->count;
	builder->has_frame_keys = sort_keys_have_frames(options->keys);
	builder->cells = arena_alloc(&builder->arena, cells_size(builder));
	for (size_t i = 0; i < options->tally_count; i++)
		add_tally(builder, options->tallies[i], options->is_merged ? 0 : i);
	number_rows(table);
	vec_sort_with(&table->rows, compare_rows, table);
	number_rows(table);
	return table;
}

void table_visit(struct row_table *table, row_visitor *visit, void *self)
{
	const struct table_options *options = &table->options;

	for (size_t i = 0; i < (options->is_merged ? options->tally_count : 1); i++)
		vec_each(entry, &options->tallies[i]->entries)
			visit_entry(container_of(table, struct builder, table), options->tallies[i],
				    *entry, visit, visit, self);
}

void table_free(struct row_table *table)
{
	struct builder *builder = container_of(table, struct builder, table);

	hashset_each(slot, &builder->contexts) {
		intmap_free(&((struct row_group *)slot->value)->by_caller);
		intmap_free(&((struct row_group *)slot->value)->by_leaf);
	}
	hashset_free(&builder->contexts);
	hashset_free(&builder->rows);
	places_free(builder->places);
	vec_free(&table->rows);
	arena_free(&builder->arena);
	free(builder);
}
