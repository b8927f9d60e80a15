#include "view/page/call_rows.h"

#include "analysis/calls/percentile.h"
#include "base/compare.h"
#include "view/page/document.h"

enum {
	MOST_ROWS = 2000,	 /* more than any kernel has */
	MOST_FILES = 50,	 /* of a row */
	MOST_FILE_CELLS = 12000, /* of a table, but for each row's first file */
	MOST_SPANS = 2000,	 /* of a table */
};

static size_t shown_rows(const struct call_table *table)
{
	return MIN(table->rows.count, MOST_ROWS);
}

static int compare_rows(const void *left, const void *right)
{
	const struct call_row *a = *(struct call_row *const *)left;
	const struct call_row *b = *(struct call_row *const *)right;

	return ORDER(b->time, a->time) ?: strcmp(a->name, b->name);
}

static int compare_files(const void *left, const void *right)
{
	const struct call_file *a = *(struct call_file *const *)left;
	const struct call_file *b = *(struct call_file *const *)right;

	return ORDER(b->time, a->time) ?: strcmp(a->name, b->name);
}

/* Every row's heaviest file, then every row's second, and so on. */
static void choose_files(struct call_table *table)
{
	size_t cells = 0;

	for (uint32_t rank = 0; rank < MOST_FILES; rank++)
		for (size_t i = 0; i < shown_rows(table); i++) {
			const struct call_row *row = table->rows.items[i];

			if (rank >= row->files.count)
				continue;
			cells += row->files.items[rank]->cell_count;
			if (rank && cells > MOST_FILE_CELLS)
				return;
			row->files.items[rank]->number = rank + 1;
		}
}

struct span_chooser {
	struct call_table *table;
	struct page_spans *spans;
	struct lanes *lanes;
	size_t end; /* of the room in `spans` */
};

static const char *spell_result(struct arena *arena, const struct kept_span *kept)
{
	int64_t result = kept->labels[KEPT_RESULT].number;

	if (kept->labels[KEPT_OUTCOME].text || result == NO_NUMBER)
		return kept->labels[KEPT_OUTCOME].text;

	/* No count is this large, so it is an address. */
	autofree char *text = xasprintf(result > UINT32_MAX ? "%#" PRIx64 : "%" PRId64, result);

	return arena_string(arena, text, strlen(text));
}

static void choose_span(struct span_chooser *chooser, struct call_row *row,
			const struct longest_spans *longest, size_t rank)
{
	struct call_table *table = chooser->table;
	size_t count = chooser->spans->all.count;

	if (rank >= longest->count)
		return;
	if (count >= chooser->end) {
		table->lacks_spans = true;
		return;
	}

	const struct kept_span *kept = &longest->items[rank];
	const struct page_span span = {
		table->kind,
		row->name,
		kept->thread,
		kept->stack,
		kept->start,
		kept->end,
		.facts = { { kept->labels[KEPT_IS_UNFINISHED].number ? "Unfinished" : "Result",
			     spell_result(&table->arena, kept) },
			   { "File", kept->labels[KEPT_FILE].text } },
	};

	if (spans_add(chooser->spans, chooser->lanes, &span) == count)
		vec_push(&row->spans, (uint32_t)count);
}

/* Where there is no room for all, the longest of each list come first, and threads last. */
static void choose_spans(struct span_chooser *chooser)
{
	struct call_row **rows = chooser->table->rows.items;
	struct call_row **end = rows + shown_rows(chooser->table);

	for (size_t rank = 0; rank < LONGEST_OF_ROW; rank++)
		for (struct call_row **row = rows; row < end; row++)
			choose_span(chooser, *row, &(*row)->longest, rank);
	for (size_t rank = 0; rank < LONGEST_OF_PART; rank++) {
		for (struct call_row **row = rows; row < end; row++) {
			for (size_t bar = HISTOGRAM_BARS; bar--;)
				choose_span(chooser, *row, &(*row)->longest_by_bar[bar], rank);
			vec_each(file, &(*row)->files)
				if ((*file)->number)
					choose_span(chooser, *row, &(*file)->longest, rank);
		}
		for (struct call_row **row = rows; row < end; row++)
			for (size_t period = 0; period < PERIODS; period++)
				choose_span(chooser, *row, &(*row)->longest_by_period[period],
					    rank);
		for (struct call_row **row = rows; row < end; row++)
			vec_each(thread, &(*row)->threads)
				choose_span(chooser, *row, &(*thread)->longest, rank);
	}
}

void call_rows_choose(struct call_table *table, struct page_spans *spans, struct lanes *lanes)
{
	if (!table->rows.count)
		return;
	vec_sort(&table->rows, compare_rows);
	vec_each(row, &table->rows) {
		call_row_update_periods(*row, table->slicer);
		vec_sort(&(*row)->files, compare_files);
		vec_each(thread, &(*row)->threads)
			lane_of(lanes, (*thread)->thread);
	}
	choose_files(table);
	choose_spans(&(struct span_chooser){ table, spans, lanes, spans->all.count + MOST_SPANS });
}

/* Writing */

static uint64_t percentile(const struct call_lengths *lengths, unsigned percent)
{
	if (!lengths->each.count)
		return latency_percentile(&lengths->latency, percent);
	return exact_percentile(percent, lengths->each.items, lengths->each.count);
}

/* Of these threads together. */
static void out_lengths(struct outbuf *out, struct call_thread *const *threads, size_t count)
{
	scoped(call_lengths_free) struct call_lengths all = { 0 };
	uint64_t bars[HISTOGRAM_BARS];
	size_t first = 0, end = HISTOGRAM_BARS;

	for (size_t i = 0; i < count; i++) {
		latency_merge(&all.latency, &threads[i]->lengths.latency);
		vec_each(length, &threads[i]->lengths.each)
			vec_push(&all.each, *length);
	}
	vec_sort(&all.each, compare_u64);
	latency_histogram(&all.latency, bars);
	while (end && !bars[end - 1])
		end--;
	while (first < end && !bars[first])
		first++;
	out_printf(out, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%zu", all.latency.min,
		   percentile(&all, 50), percentile(&all, 99), all.latency.max, first);
	for (; first < end; first++) {
		out_char(out, ',');
		out_unsigned(out, bars[first]);
	}
	out_char(out, ']');
}

static int compare_threads(const void *left, const void *right, void *lanes)
{
	return ORDER(lane_number(lanes, (*(struct call_thread *const *)left)->thread),
		     lane_number(lanes, (*(struct call_thread *const *)right)->thread));
}

static void out_lanes(struct outbuf *out, struct call_row *row, const struct lanes *lanes)
{
	struct call_thread **threads = row->threads.items;

	vec_sort_with(&row->threads, compare_threads, (void *)lanes);
	out_text(out, ",\"lanes\":{");
	for (size_t first = 0, end = 1; first < row->threads.count; first = end++) {
		while (end < row->threads.count &&
		       !compare_threads(&threads[first], &threads[end], (void *)lanes))
			end++;
		out_comma(out);
		out_printf(out, "\"%" PRIu32 "\":", lane_number(lanes, threads[first]->thread));
		out_lengths(out, threads + first, end - first);
	}
	out_char(out, '}');
}

/* As web/data.js has it. */
static int64_t file_number(const struct call_cell *cell)
{
	return !cell->file ? 0 : cell->file->number ?: INT64_C(-1);
}

/* Those that are equal are one on the page. */
static int compare_cells(const void *left, const void *right, void *lanes)
{
	const struct call_cell *a = *(struct call_cell *const *)left;
	const struct call_cell *b = *(struct call_cell *const *)right;

	return ORDER(lane_number(lanes, a->key.thread), lane_number(lanes, b->key.thread)) ?:
		       ORDER(file_number(a), file_number(b))			       ?:
		       ORDER(a->key.ending, b->key.ending)			       ?:
		       strcmp(a->key.outcome ?: "", b->key.outcome ?: "");
}

static size_t out_part(struct outbuf *out, const struct slicer *slicer,
		       const struct series *const *series, size_t count, bool counts_spans)
{
	out_text(out, ",[");

	size_t slices = out_series_by(out, slicer, series, count, counts_spans);

	out_char(out, ']');
	return MAX(slices, 1) - 1;
}

static size_t out_cell_group(struct outbuf *out, struct call_cell *const *cells, size_t count,
			     const struct lanes *lanes)
{
	const struct slicer *slicer = lanes->slicer;
	autofree const struct series **brief = xcalloc(4 * count, sizeof(struct series *));
	const struct series **lasting = brief + count, **begun = lasting + count;
	const struct series **ended = begun + count;
	bool has_lasting = false;

	for (size_t i = 0; i < count; i++) {
		brief[i] = cells[i]->brief;
		lasting[i] = cells[i]->lasting;
		begun[i] = cells[i]->begun;
		ended[i] = cells[i]->ended;
		has_lasting |= lasting[i] != NULL;
	}
	out_comma(out);
	out_printf(out, "[%" PRIu32 ",%" PRId64 ",%d,", lane_number(lanes, cells[0]->key.thread),
		   file_number(cells[0]), cells[0]->key.ending);
	out_label(out, cells[0]->key.outcome ?: "");

	size_t slices = out_part(out, slicer, brief, 2 * count, false); /* and the lasting */

	slices += out_part(out, slicer, brief, count, true);
	if (has_lasting) {
		slices += out_part(out, slicer, begun, count, false);
		slices += out_part(out, slicer, ended, count, false);
	}
	out_char(out, ']');
	return slices;
}

static size_t out_row(struct outbuf *out, struct call_row *row, const struct lanes *lanes)
{
	struct call_cell **cells = row->cells.items;
	size_t slices = 0;

	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", row->name);
	out_key(out, "lengths");
	out_lengths(out, row->threads.items, row->threads.count);
	out_lanes(out, row, lanes);
	out_text(out, ",\"files\":[");
	vec_each(file, &row->files) {
		if (!(*file)->number)
			break;
		out_comma(out);
		out_label(out, (*file)->name);
	}
	out_text(out, "],\"spans\":[");
	vec_each(span, &row->spans) {
		out_comma(out);
		out_unsigned(out, *span);
	}
	out_text(out, "],\"cells\":[");
	vec_sort_with(&row->cells, compare_cells, (void *)lanes);
	for (size_t first = 0, end = 1; first < row->cells.count; first = end++) {
		while (end < row->cells.count &&
		       !compare_cells(&cells[first], &cells[end], (void *)lanes))
			end++;
		slices += out_cell_group(out, cells + first, end - first, lanes);
	}
	out_text(out, "]}");
	return slices;
}

size_t out_call_rows(struct outbuf *out, const struct call_table *table, const struct lanes *lanes)
{
	size_t slices = 0;

	out_text(out, "{\"rows\":[");
	for (size_t i = 0; i < shown_rows(table); i++)
		slices += out_row(out, table->rows.items[i], lanes);
	out_printf(out, "],\"lacksSpans\":%s", table->lacks_spans ? "true" : "false");
	out_number_member(out, "leftOut", table->rows.count - shown_rows(table));
	out_char(out, '}');
	return slices;
}
