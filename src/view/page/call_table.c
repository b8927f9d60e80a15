#include "view/page/call_table.h"

#include "analysis/selection.h"

static bool has_key(const void *item, const void *wanted)
{
	const struct call_key *a = item, *b = wanted;

	return a->name == b->name && a->thread == b->thread && a->file == b->file &&
	       a->outcome == b->outcome && a->ending == b->ending;
}

/* The item under `key`, which is made all zeros if there is none. */
static void *item_of(struct call_table *table, struct intmap *map, const void *key, size_t size)
{
	void *item = intmap_get(map, (uintptr_t)key);

	if (!item) {
		item = arena_alloc(&table->arena, size);
		intmap_put(map, (uintptr_t)key, item);
	}
	return item;
}

static NEVER_INLINE struct call_cell *add_cell(struct call_table *table, const struct call_key *key,
					       uint64_t hash)
{
	struct call_cell *cell = arena_alloc(&table->arena, sizeof(*cell));
	struct call_row *row = item_of(table, &table->by_name, key->name, sizeof(*row));

	*cell = (struct call_cell){ *key, row };
	if (!row->name)
		vec_push(&table->rows, row);
	row->name = key->name;
	vec_push(&row->cells, cell);
	cell->thread = item_of(table, &row->by_thread, key->thread, sizeof(*cell->thread));
	if (!cell->thread->thread)
		vec_push(&row->threads, cell->thread);
	cell->thread->thread = key->thread;
	if (key->file) {
		cell->file = item_of(table, &row->by_file, key->file, sizeof(*cell->file));
		cell->file->name = key->file;
		if (!cell->file->cell_count++)
			vec_push(&row->files, cell->file);
	}
	hashset_add(&table->cells, hash, cell);
	return cell;
}

/* With both of its ends, the page can count it in any range that it overlaps, as --time does. */
static NEVER_INLINE void add_lasting(struct slicer *slicer, struct call_cell *cell,
				     const struct span *span)
{
	struct thread_window window = span_window(slicer->filter, span);
	struct span first = { .start = span->start }, last = { .start = span->end - 1 };
	struct time_part part = { 0 };

	for (bool is_first = true;
	     slicer->filter && window_next_part(window, span->start, span->end, &part);
	     is_first = false) {
		if (is_first)
			first.start = part.start;
		last.start = MAX(part.start, part.end - 1);
	}
	first.end = first.start;
	last.end = last.start;
	first.thread = last.thread = span->thread;
	slicer_add(slicer, &cell->lasting, span, span->weight);
	slicer_add(slicer, &cell->begun, &first, 1);
	slicer_add(slicer, &cell->ended, &last, 1);
}

static struct longest_spans *period_of(struct call_row *row, uint64_t time)
{
	return &row->longest_by_period[(time >> row->period_shift >> PERIOD_BITS) % PERIODS];
}

void call_row_update_periods(struct call_row *row, const struct slicer *slicer)
{
	struct longest_spans old[PERIODS];

	memcpy(old, row->longest_by_period, sizeof(old));
	memset(row->longest_by_period, 0, sizeof(old));
	row->period_shift = slicer->shift;
	for (size_t i = 0; i < PERIODS; i++) {
		vec_each(kept, &old[i])
			longest_spans_keep(period_of(row, kept->end), 1, kept);
		vec_free(&old[i]);
	}
}

static NEVER_INLINE void keep(struct call_cell *cell, struct longest_spans *bar,
			      struct longest_spans *period, const struct span *span, int64_t result)
{
	struct kept_span kept = kept_span_of(span);

	kept.labels[KEPT_FILE].text = cell->key.file;
	kept.labels[KEPT_OUTCOME].text = cell->key.outcome;
	kept.labels[KEPT_RESULT].number = result;
	kept.labels[KEPT_IS_UNFINISHED].number = cell->key.ending == ENDED_UNFINISHED;
	longest_spans_keep(&cell->row->longest, LONGEST_OF_ROW, &kept);
	longest_spans_keep(&cell->thread->longest, LONGEST_OF_PART, &kept);
	if (cell->file)
		longest_spans_keep(&cell->file->longest, LONGEST_OF_PART, &kept);
	if (bar)
		longest_spans_keep(bar, LONGEST_OF_PART, &kept);
	if (period)
		longest_spans_keep(period, 1, &kept);
}

void call_table_add(struct call_table *table, const struct call_key *key, const struct span *span,
		    uint64_t length, int64_t result)
{
	uint64_t hash = hash_pointer(hash_pointer((uintptr_t)key->outcome, key->name), key->file);

	hash = hash_pointer(hash, key->thread);

	struct call_cell *cell =
		hashset_find(&table->cells, hash, has_key, key) ?: add_cell(table, key, hash);
	struct slicer *slicer = table->slicer;
	struct call_row *row = cell->row;
	struct longest_spans *bar = NULL, *period = NULL;
	uint64_t whole = span->end - span->start;

	if (likely(!whole || span->start >> slicer->shift == (span->end - 1) >> slicer->shift))
		slicer_add(slicer, &cell->brief, span, span->weight);
	else
		add_lasting(slicer, cell, span);
	if (unlikely(key->ending == ENDED_UNPAIRED))
		return;

	uint64_t least = MIN(row->longest.least, cell->thread->longest.least);

	if (cell->file) {
		cell->file->time += span->weight;
		least = MIN(least, cell->file->longest.least);
	}
	if (likely(key->ending != ENDED_UNFINISHED)) {
		row->time += span->weight;
		latency_add(&cell->thread->lengths.latency, length);
		if (table->has_exact_percentiles)
			vec_push(&cell->thread->lengths.each, length);
		bar = &row->longest_by_bar[63 - __builtin_clzll(whole | 1)];
		least = MIN(least, bar->least);
	}
	if (unlikely(row->period_shift != slicer->shift))
		call_row_update_periods(row, slicer);
	/* One that --time cuts may end far from all the others. */
	if (likely(!slicer->filter || span->weight == whole)) {
		period = period_of(row, span->end);
		least = MIN(least, period->least);
	}
	if (unlikely(whole >= least))
		keep(cell, bar, period, span, result);
}

void call_lengths_free(struct call_lengths *lengths)
{
	latency_free(&lengths->latency);
	vec_free(&lengths->each);
}

static void free_row(struct call_row *row)
{
	vec_each(thread, &row->threads) {
		call_lengths_free(&(*thread)->lengths);
		vec_free(&(*thread)->longest);
	}
	vec_each(file, &row->files)
		vec_free(&(*file)->longest);
	for (size_t i = 0; i < HISTOGRAM_BARS; i++)
		vec_free(&row->longest_by_bar[i]);
	for (size_t i = 0; i < PERIODS; i++)
		vec_free(&row->longest_by_period[i]);
	vec_free(&row->longest);
	vec_free(&row->cells);
	vec_free(&row->threads);
	vec_free(&row->files);
	vec_free(&row->spans);
	intmap_free(&row->by_thread);
	intmap_free(&row->by_file);
}

void call_table_free(struct call_table *table)
{
	vec_each(row, &table->rows)
		free_row(*row);
	vec_free(&table->rows);
	intmap_free(&table->by_name);
	hashset_free(&table->cells);
	arena_free(&table->arena);
}
