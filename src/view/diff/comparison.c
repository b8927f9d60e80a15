#include "view/diff/comparison.h"

#include <math.h>

#include "model/choices.h"
#include "view/report/words.h"

/* Nameless code has nothing but its file to go by, and a call site nothing but its function. */
static void spell_cell(struct outbuf *out, struct namesakes *namesakes, const struct sort_key *key,
		       const struct key_value *cell, const struct profile_entry *entry)
{
	const struct frame *frame = cell->place ? cell->place->frame : NULL;
	bool is_call_site = key->label && key->label->names_function && cell->text;

	if (frame) {
		out_printf(out, "[%c] ", frame->level);
		out_name(out, namesakes_name(namesakes, frame) ?: "[unknown]");
		out_text(out, frame->function && frame->is_inlined ? INLINED_MARK : "");
	} else if (key->kind == KEY_DSO) {
		out_name(out, module_across_recordings(cell->text));
	} else if (is_call_site) {
		out_escaped(out, cell->text, strcspn(cell->text, "+"));
	} else {
		out_cell(out, key, cell, entry);
	}
}

static bool has_identity(const void *item, const void *key)
{
	return !strcmp(((const struct compared_row *)item)->identity, key);
}

static struct compared_row *new_row(struct comparison *comparison, const sort_keys *keys,
				    const struct row *row, const char *identity)
{
	struct arena *arena = &comparison->arena;
	struct compared_row *compared = arena_alloc(arena, sizeof(*compared));

	compared->identity = arena_string(arena, identity, strlen(identity));
	compared->cells = arena_alloc(arena, keys->count * sizeof(*compared->cells));
	compared->amounts = arena_alloc(arena, comparison->side_count * sizeof(struct amount));
	for (size_t i = 0; i < keys->count; i++) {
		size_t length = strcspn(identity, "\t\n");

		if (keys->items[i].kind != KEY_LABEL || row->cells[i].text)
			compared->cells[i] = arena_string(arena, identity, length);
		identity = strchr(identity, '\n') + 1;
	}
	vec_push(&comparison->rows, compared);
	return compared;
}

/* An identity has a line for each cell, and a function's file after a tab. Names hold neither. */
static struct compared_row *match_row(struct comparison *comparison, const sort_keys *keys,
				      const struct row *row, struct outbuf *identity)
{
	identity->size = 0;
	for (size_t i = 0; i < keys->count; i++) {
		spell_cell(identity, &comparison->namesakes, &keys->items[i], &row->cells[i],
			   row->entry);
		if (row->cells[i].place) {
			out_char(identity, '\t');
			out_name(identity,
				 module_across_recordings(row->cells[i].place->frame->module));
		}
		out_char(identity, '\n');
	}

	const char *text = outbuf_string(identity);
	uint64_t hash = hash_bytes(text, identity->size);
	struct compared_row *found =
		hashset_find(&comparison->by_identity, hash, has_identity, text);

	if (!found) {
		found = new_row(comparison, keys, row, text);
		hashset_add(&comparison->by_identity, hash, found);
	}
	return found;
}

static void add_namesakes(struct namesakes *namesakes, const struct tally *tally)
{
	vec_each(entry, &tally->entries)
		if ((*entry)->frame)
			namesakes_add(namesakes, (*entry)->frame);
}

static void add_side(struct comparison *comparison, const struct reading *reading,
		     const struct tally *tally, size_t side)
{
	const struct report_options *report = &comparison->options->report;
	const struct table_options options = { .keys = &reading->keys,
					       .tallies = &tally,
					       .tally_count = 1,
					       .is_relative = report->is_relative,
					       .full_paths = report->full_paths };
	struct row_table *table = table_new(reading->session, &options);
	scoped(outbuf_free) struct outbuf identity = { 0 };

	comparison->totals[side] = table->totals->weight;
	vec_each(row, &table->rows)
		amount_add(&match_row(comparison, &reading->keys, *row, &identity)->amounts[side],
			   (*row)->amounts->self);
	table_free(table);
}

long double comparison_value(const struct comparison *comparison, const struct compared_row *row,
			     size_t side)
{
	const struct diff_computation *computation = &comparison->options->computation;
	long double before = row->amounts[0].weight, after = row->amounts[side].weight;

	if (!row->amounts[0].count && !row->amounts[side].count)
		return NAN;
	switch (computation->method) {
	case DIFF_RATIO:
		return before ? after / before : NAN;
	case DIFF_WEIGHTED:
		return after * computation->factor - before * computation->base_factor;
	default:
		return comparison_share(comparison, row, side) -
		       comparison_share(comparison, row, 0);
	}
}

/* The larger, the sooner. */
static long double rank_of(const struct comparison *comparison, const struct compared_row *row)
{
	const struct diff_options *options = comparison->options;

	if (!options->order)
		return row->amounts->count ? row->amounts->weight : -1.0L;

	long double value = comparison_value(comparison, row, options->order);

	if (isnan(value))
		return -INFINITY;
	return options->computation.method == DIFF_DELTA_ABS ? fabsl(value) : value;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct compared_row *a = *(struct compared_row *const *)left;
	const struct compared_row *b = *(struct compared_row *const *)right;
	const struct comparison *comparison = context;
	int order = ORDER(rank_of(comparison, b), rank_of(comparison, a));

	for (size_t side = 0; side < comparison->side_count && !order; side++)
		order = ORDER(b->amounts[side].weight, a->amounts[side].weight);
	return order ? order : strcmp(a->identity, b->identity);
}

struct comparison compare_tallies(const struct reading *readings,
				  const struct tally *const *tallies, size_t count,
				  const struct diff_options *options)
{
	struct comparison comparison = { options, count };

	comparison.totals = arena_alloc(&comparison.arena, count * sizeof(*comparison.totals));
	for (size_t side = 0; side < count; side++)
		if (tallies[side])
			add_namesakes(&comparison.namesakes, tallies[side]);
	for (size_t side = 0; side < count; side++) {
		size_t known = comparison.rows.count;

		if (tallies[side])
			add_side(&comparison, &readings[side], tallies[side], side);
		if (side && options->baseline_only)
			comparison.rows.count = known;
	}
	vec_sort_with(&comparison.rows, compare_rows, &comparison);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	vec_free(&comparison->rows);
	hashset_free(&comparison->by_identity);
	namesakes_free(&comparison->namesakes);
	arena_free(&comparison->arena);
}
