#include "view/browser/listing.h"

#include "view/report/words.h"

/* Top-down is what --children gives, and bottom-up what --no-children does. */
static void flip(const struct reading *reading, struct report_options *options)
{
	bool was_top_down = plan_table(reading, options).order == ORDER_CALLER;
	bool has_callers_rows =
		reading->weight->is_per_event || sort_keys_have_frames(&reading->keys);

	options->children = !was_top_down && has_callers_rows ? CHOICE_YES : CHOICE_NO;
	options->graph.order = was_top_down ? ORDER_CALLEE : ORDER_CALLER;
	options->graph.has_order = true;
}

/* Rows that stand for no code share their leaf, so for them any call in the stack will do. */
static bool is_in_module(const struct profile_entry *entry, const char *module, bool by_leaf)
{
	for (uint32_t i = 0; !by_leaf && entry->stack && i < entry->stack->depth; i++)
		if (entry->stack->frames[i]->module == module)
			return true;
	return entry->frame->module == module;
}

static struct tally narrow(const struct tally *whole, const struct view *view,
			   const struct table_options *table)
{
	bool filters_rows = plan_filters_rows(table), by_leaf = sort_keys_have_frames(table->keys);
	struct tally part = view_narrow(view, view->weighing, whole);
	size_t kept = 0;

	vec_each(entry, &part.entries)
		if (filters_rows ||
		    (tally_admits(whole, *entry, NULL) &&
		     (!view->module || is_in_module(*entry, view->module, by_leaf))))
			part.entries.items[kept++] = *entry;
	part.entries.count = kept;
	return part;
}

static struct row_table *make_table(struct listing *listing, const struct view *view)
{
	const struct reading *reading = &view->weighing->reading;
	struct table_options table = plan_section(plan_table(reading, &listing->options),
						  &view->weighing->sections.items[view->section]);

	for (size_t i = 0; i < table.tally_count; i++)
		vec_push(&listing->tallies, narrow(table.tallies[i], view, &table));
	vec_each(tally, &listing->tallies)
		vec_push(&listing->tally_pointers, tally);
	table.tallies = listing->tally_pointers.items;
	if (plan_filters_rows(&table))
		table.module = view->module;
	return table_new(reading->session, &table);
}

static bool mentions(const struct row_table *table, const struct row *row, const char *search,
		     struct outbuf *scratch)
{
	for (size_t i = 0; i < table->options.keys->count; i++) {
		scratch->size = 0;
		out_cell(scratch, &table->options.keys->items[i], &row->cells[i], row->entry);
		if (strstr(outbuf_string(scratch), search))
			return true;
	}
	return false;
}

struct listing *listing_new(const struct view *view)
{
	struct listing *listing = xcalloc(1, sizeof(*listing));
	scoped(outbuf_free) struct outbuf scratch = { 0 };

	listing->options = view->weighing->options;
	listing->options.is_relative = view->is_relative;
	listing->options.graph.threshold = view->call_limit;
	if (view->is_flipped)
		flip(&view->weighing->reading, &listing->options);
	listing->table = make_table(listing, view);
	listing->columns = columns_unmeasured(listing->table, &listing->options);

	struct report_options limits = listing->options;

	limits.percent_limit = view->row_limit;
	vec_each(row, &listing->table->rows) {
		if (listing->rows.count >= (listing->options.most_rows ?: SIZE_MAX))
			break;
		if (!plan_shows_row(listing->table, *row, &limits))
			continue;
		if (!view->search || mentions(listing->table, *row, view->search, &scratch))
			vec_push(&listing->rows, *row);
	}
	return listing;
}

void listing_free(struct listing *listing)
{
	if (!listing)
		return;
	columns_free(listing->columns);
	table_free(listing->table);
	vec_each(tally, &listing->tallies)
		vec_free(&tally->entries);
	vec_free(&listing->tallies);
	vec_free(&listing->tally_pointers);
	vec_free(&listing->rows);
	free(listing);
}

static bool rows_match(const struct listing *listing, const struct row *a, const struct row *b)
{
	for (size_t i = 0; i < listing->table->options.keys->count; i++)
		if (cell_compare(&a->cells[i], &b->cells[i]))
			return false;
	return true;
}

size_t listing_find_row(const struct listing *listing, const struct row *row)
{
	for (size_t i = 0; i < listing->rows.count; i++)
		if (rows_match(listing, listing->rows.items[i], row))
			return i;
	return SIZE_MAX;
}

const char *listing_row_module(const struct listing *listing, const struct row *row)
{
	const sort_keys *keys = listing->table->options.keys;

	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].kind == KEY_DSO)
			return row->cells[i].text;
		if (row->cells[i].place)
			return row->cells[i].place->frame->module;
	}
	return NULL;
}

struct thread_search {
	const struct row_table *table;
	thread_shares by_index;
};

static void count_thread(void *self, struct row *row, uint32_t at, uint32_t position)
{
	struct thread_search *search = self;
	const struct profile_entry *entry = search->table->entries[at];

	vec_extend(&search->by_index, (size_t)entry->thread->index + 1);
	search->by_index.items[entry->thread->index].thread = entry->thread;
	search->by_index.items[entry->thread->index].weight += entry->amount.weight;
}

static int compare_shares(const void *left, const void *right)
{
	const struct thread_share *a = left, *b = right;
	int order = ORDER(b->weight, a->weight);

	return order ? order : ORDER(a->thread->index, b->thread->index);
}

thread_shares listing_row_threads(const struct listing *listing, const struct row *row)
{
	struct thread_search search = { listing->table };
	thread_shares found = { 0 };

	table_visit(listing->table, row->index, 1, count_thread, &search);
	vec_each(share, &search.by_index)
		if (share->thread)
			vec_push(&found, *share);
	vec_free(&search.by_index);
	/* In a group, a row may have samples of none but the later events. */
	if (!found.count)
		vec_push(&found, (struct thread_share){ row->entry->thread });
	vec_sort(&found, compare_shares);
	return found;
}
