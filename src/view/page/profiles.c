/* The page of one recording's profiles, or of two recordings' side by side. */
#include "analysis/profile/tally_unit.h"
#include "base/radix.h"
#include "format/output.h"
#include "view/diff/diff.h"
#include "view/page/call_parts.h"
#include "view/page/code.h"
#include "view/page/document.h"
#include "view/page/gathering.h"
#include "view/page/labels.h"
#include "view/page/page.h"
#include "view/page/paths.h"

enum {
	MOST_PATHS = 250000, /* that a browser turns into a flame graph without a pause */
	FEWEST_SLICES = 64,  /* past this, merging paths costs the reader less */
	BYTES_A_SLICE = 8,   /* roughly */
	BYTES_A_ROW = 16,    /* with one slice; nearly all take more */
	SPARE_ROWS = 5000,   /* that labels may add to a measure, or as many as it has without */
	FEWEST_VALUES = 15,  /* of a label; past this, merging paths costs the reader less */
};

/* Where each part of a row's key starts. Its set of labels is at the bottom. */
enum key_part {
	ROW_SET = 0,
	ROW_LANE = LABEL_SET_BITS,
	ROW_SELF_HEIGHT = ROW_LANE + 12,
	ROW_PATH = ROW_SELF_HEIGHT + 16,
};

static uint64_t key_between(uint64_t key, enum key_part part, enum key_part next)
{
	return (key & ((UINT64_C(1) << next) - 1)) >> part;
}

/* The entries of one measure, by their path, lane and labels on the page. */
struct page_rows {
	VEC(uint64_t) keys;    /* in order */
	uint32_t *order;       /* the row of each key */
	VEC(uint32_t) starts;  /* of each row's entries, and then their end */
	VEC(uint32_t) entries; /* row after row */
	struct amount merged;  /* of the entries whose paths were */
	size_t place_count;    /* how many rows there would be without labels */
	bool has_weightless;
};

/* A measure, among the page's paths. */
struct placed {
	const struct timed_tally *measure;
	struct page_gathering *gathering;
	uint32_t first_entry;
	bool counts_spans;
	size_t twin;	     /* the first with these entries, whose rows it takes if it can */
	unsigned twin_count; /* how many have it as their twin */
	struct page_rows rows;
	struct page_labels *labels; /* NULL until it has rows of its own */
};

struct html_page {
	struct atomic_file file;
	struct page_gathering
		gatherings[2]; /* the recording; or the one before and the one after */
	size_t gathering_count;
	VEC(struct placed) placed; /* for each profile, one from each gathering */
	struct page_paths *paths;
	struct page_code code;
	/* Of the rendering at hand: */
	size_t room_for_rows;
	size_t time_bytes; /* about how many would go if there were no timeline */
	struct outbuf data;
};

static void page_rows_free(struct page_rows *rows)
{
	vec_free(&rows->keys);
	vec_free(&rows->starts);
	vec_free(&rows->entries);
	free(rows->order);
	*rows = (struct page_rows){ 0 };
}

static void page_free(struct html_page *page)
{
	vec_each(placed, &page->placed) {
		page_rows_free(&placed->rows);
		labels_free(placed->labels);
	}
	vec_free(&page->placed);
	outbuf_free(&page->data);
	paths_free(page->paths);
	code_free(&page->code);
	for (size_t i = 0; i < page->gathering_count; i++)
		gathering_free(&page->gatherings[i]);
	atomic_file_close(&page->file);
}

static bool has_timeline(const struct html_page *page)
{
	return page->gathering_count == 1;
}

static void place_measure(struct html_page *page, struct page_gathering *gathering,
			  const struct timed_tally *measure)
{
	const struct tally *tally = measure->tally;
	bool counts_spans = !strcmp(tally->weight_name, COUNTING_WEIGHT);
	VEC(uint64_t) by_thread = { 0 };
	double shown = 0;

	vec_each(entry, &tally->entries) {
		const struct thread *thread = (*entry)->thread;
		uint64_t weight = amount_by((*entry)->amount, counts_spans);

		vec_extend(&by_thread, (size_t)thread->index + 1);
		if (!by_thread.items[thread->index])
			lane_of(&gathering->lanes, thread);
		by_thread.items[thread->index] += weight;
		shown += (double)weight;
	}
	for (size_t i = 0; i < by_thread.count; i++) {
		struct lane *lane = &gathering->lanes.by_thread.items[i];

		lane->share = MAX(lane->share, (double)by_thread.items[i] / MAX(shown, 1));
	}
	vec_free(&by_thread);

	struct placed placed = {
		measure, gathering,
		paths_add(page->paths, gathering->about.session, tally, counts_spans), counts_spans
	};

	vec_push(&page->placed, placed);
	while (page->placed.items[placed.twin].measure->tally->entries.items !=
	       tally->entries.items)
		placed.twin++;
	vec_last(&page->placed).twin = placed.twin;
	page->placed.items[placed.twin].twin_count++;
}

/* Rows are numbered from 1, and `starts` counts their entries. False if the page has no room. */
static bool number_rows(struct html_page *page, struct placed *placed, uint32_t *row_of_entry)
{
	const struct tally *tally = placed->measure->tally;
	const struct lanes *lanes = &placed->gathering->lanes;
	struct page_rows *rows = &placed->rows;
	scoped(intmap_free) struct intmap by_key = { 0 };
	scoped(intmap_free) struct intmap places = { 0 };

	vec_push(&rows->starts, 0);
	for (uint32_t i = 0; i < tally->entries.count; i++) {
		const struct profile_entry *entry = tally->entries.items[i];
		bool is_merged;

		rows->has_weightless |= !entry->amount.weight;
		if (!amount_by(entry->amount, placed->counts_spans))
			continue;

		uint64_t path = paths_number(page->paths, placed->first_entry + i, &is_merged);
		uint64_t height =
			is_merged ? 0 : paths_self_height(page->paths, placed->first_entry + i);
		uint64_t place = path << ROW_PATH | height << ROW_SELF_HEIGHT |
				 lane_number(lanes, entry->thread) << ROW_LANE;
		uint64_t key = place | labels_set_of(placed->labels, i);
		uintptr_t row = (uintptr_t)intmap_get(&by_key, key);

		if (!row) {
			if (page->room_for_rows < placed->twin_count)
				return false;
			page->room_for_rows -= placed->twin_count;
			if (!tally->weight->label_count || !intmap_get(&places, place))
				rows->place_count++;
			if (tally->weight->label_count)
				intmap_put(&places, place, rows);
			vec_push(&rows->keys, key);
			vec_push(&rows->starts, 0);
			row = rows->keys.count;
			intmap_put(&by_key, key, (void *)row);
		}
		row_of_entry[i] = (uint32_t)row;
		rows->starts.items[row]++;
		if (is_merged)
			amount_add(&rows->merged, entry->amount);
	}
	return true;
}

static void sort_rows(struct page_rows *rows, const uint32_t *row_of_entry, size_t entry_count)
{
	uint32_t total = 0;

	vec_each(start, &rows->starts)
		*start = total += *start;
	vec_extend(&rows->entries, total);
	for (uint32_t i = 0; i < entry_count; i++)
		if (row_of_entry[i])
			rows->entries.items[--rows->starts.items[row_of_entry[i]]] = i;
	vec_push(&rows->starts, total);
	rows->order = xcalloc(rows->keys.count, sizeof(*rows->order));
	for (uint32_t i = 0; i < rows->keys.count; i++)
		rows->order[i] = i + 1;
	radix_sort(rows->keys.items, rows->order, rows->keys.count);
}

/* The measure whose rows and labels it has. */
static const struct placed *owner_of(const struct html_page *page, const struct placed *placed)
{
	const struct placed *twin = &page->placed.items[placed->twin];

	return twin->rows.has_weightless ? placed : twin;
}

/* Merges values of labels while they split the rows too finely. False if the page has no room. */
static bool find_own_rows(struct html_page *page, struct placed *placed)
{
	const struct tally *tally = placed->measure->tally;
	struct page_rows *rows = &placed->rows;

	placed->labels =
		placed->labels
			?: labels_new(tally, answer_marks(&placed->gathering->answer, tally));
	for (size_t room = page->room_for_rows;; page->room_for_rows = room) {
		autofree uint32_t *row_of_entry =
			xcalloc(tally->entries.count, sizeof(*row_of_entry));
		bool fits = number_rows(page, placed, row_of_entry);
		size_t added = rows->keys.count - rows->place_count;

		if (added > MAX(rows->place_count, SPARE_ROWS) &&
		    labels_merge_more(placed->labels, FEWEST_VALUES)) {
			page_rows_free(rows);
			continue;
		}
		if (fits)
			sort_rows(rows, row_of_entry, tally->entries.count);
		return fits;
	}
}

/* Stops short, and returns false, if they would not fit even with no times. */
static bool find_rows(struct html_page *page)
{
	page->room_for_rows = paths_count(page->paths) ? MOST_DATA_BYTES / BYTES_A_ROW : SIZE_MAX;
	paths_forget_numbers(page->paths);
	vec_each(placed, &page->placed)
		page_rows_free(&placed->rows);
	vec_each(placed, &page->placed)
		if (owner_of(page, placed) == placed && !find_own_rows(page, placed))
			return false;
	return true;
}

/* Up to the last that is not 0. */
static void out_key_parts(struct outbuf *out, const char *name, const struct page_rows *rows,
			  enum key_part part, enum key_part next)
{
	size_t count = rows->keys.count;

	while (count && !key_between(rows->keys.items[count - 1], part, next))
		count--;
	out_key(out, name);
	out_char(out, '[');
	for (size_t i = 0; i < count; i++) {
		out_comma(out);
		out_unsigned(out, key_between(rows->keys.items[i], part, next));
	}
	out_char(out, ']');
}

/* What each row has besides its path, its lane and its weight. */
static void out_row_labels(struct outbuf *out, const struct placed *owner)
{
	const struct tally *tally = owner->measure->tally;
	const struct page_rows *rows = &owner->rows;

	out_labels(out, owner->labels);
	out_key_parts(out, "rowSets", rows, ROW_SET, ROW_LANE);
	out_key_parts(out, "rowSelves", rows, ROW_SELF_HEIGHT, ROW_PATH);
	out_text(out, ",\"rowCounts\":[");
	for (size_t i = 0; tally->weight->label_count && i < rows->keys.count; i++) {
		const uint32_t *start = &rows->starts.items[rows->order[i]];
		uint64_t count = 0;

		for (uint32_t at = start[0]; at < start[1]; at++)
			count += tally->entries.items[rows->entries.items[at]]->amount.count;
		out_comma(out);
		out_unsigned(out, count);
	}
	out_char(out, ']');
}

static void out_tally(struct html_page *page, const struct placed *placed)
{
	const struct timed_tally *measure = placed->measure;
	const struct page_rows *rows = &owner_of(page, placed)->rows;
	const struct series *hidden[] = { measure->hidden, measure->hidden_idle };
	const struct slicer *slicer = &placed->gathering->slicer;
	struct outbuf *out = &page->data;
	series_list series = { 0 };

	out_comma(out);
	out_char(out, '{');
	out_number_member(out, "merged", amount_by(rows->merged, placed->counts_spans));
	out_number_member(out, "unobserved",
			  amount_by(measure->tally->unobserved, placed->counts_spans));
	if (measure->tally->chosen_calls)
		out_label_member(out, "during", measure->tally->chosen_calls);
	if (measure->tally->idle.time) {
		scoped(outbuf_free) struct outbuf line = { 0 };

		out_idle_time(&line, measure->tally->idle);
		out_label_member(out, "idle", outbuf_string(&line));
	}
	out_row_labels(out, owner_of(page, placed));
	out_text(out, ",\"hidden\":[");
	out_series_by(out, slicer, hidden, 2, placed->counts_spans);
	out_text(out, "],\"hiddenIdle\":[");
	out_series_by(out, slicer, &hidden[1], 1, placed->counts_spans);
	out_text(out, "],\"rows\":[");
	for (size_t i = 0; i < rows->keys.count; i++) {
		const uint32_t *start = &rows->starts.items[rows->order[i]];

		series.count = 0;
		for (uint32_t at = start[0]; at < start[1]; at++)
			vec_push(&series, measure->by_entry.items[rows->entries.items[at]]);
		out_text(out, i ? ",[" : "[");
		out_unsigned(out, rows->keys.items[i] >> ROW_PATH);
		out_char(out, ',');
		out_unsigned(out, key_between(rows->keys.items[i], ROW_LANE, ROW_SELF_HEIGHT));
		out_char(out, ',');

		size_t slices = out_series_by(out, slicer, series.items, series.count,
					      placed->counts_spans);

		out_char(out, ']');
		page->time_bytes += BYTES_A_SLICE * (MAX(slices, 1) - 1);
	}
	out_text(out, "]}");
	vec_free(&series);
}

static void out_profiles(struct html_page *page)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "time", [UNIT_BYTES] = "bytes"
	};
	struct outbuf *out = &page->data;

	out_text(out, ",\"profiles\":[");
	for (size_t at = 0; at < page->placed.count; at += page->gathering_count) {
		const struct tally *tally = page->placed.items[at].measure->tally;

		out_comma(out);
		out_char(out, '{');
		out_label_member(out, "weight", tally->weight_name);
		out_label_member(out, "help", tally->weight->help);
		out_label_member(out, "unit", units[tally_unit(tally)]);
		out_label_member(out, "event", tally->event ? tally->event->name : "");
		out_text(out, ",\"tallies\":[");
		for (size_t i = 0; i < page->gathering_count; i++)
			out_tally(page, &page->placed.items[at + i]);
		out_text(out, "]}");
	}
	out_char(out, ']');
}

/* A difference opens as the later recording would. */
static void out_opening(struct html_page *page)
{
	const struct tally *chosen = page->gatherings[page->gathering_count - 1].first_shown;

	for (size_t at = 0; at < page->placed.count; at++)
		if (page->placed.items[at].measure->tally == chosen)
			out_number_member(&page->data, "opening", at / page->gathering_count);
}

static void render(struct html_page *page)
{
	struct page_gathering *first = &page->gatherings[0];
	struct outbuf *out = &page->data;

	out->size = page->time_bytes = 0;
	out_text(out, "{\"recordings\":[");
	for (size_t i = 0; i < page->gathering_count; i++) {
		out_comma(out);
		out_about(out, &page->gatherings[i].about);
	}
	out_char(out, ']');
	out_double_member(out, "leastShare", paths_least_share(page->paths));
	out_profiles(page);
	out_opening(page);
	out_answer(out, &first->answer);
	out_paths(out, page->paths);
	if (has_timeline(page)) {
		size_t start = out->size;

		out_key(out, "timeline");
		out_timeline(out, &first->lanes);
		page->time_bytes += out->size - start;
		out_spans(out, &first->spans, &first->lanes);
		out_key(out, "waits");
		out_waits(out, &first->waits);
		page->time_bytes +=
			BYTES_A_SLICE * out_call_tables(out, &first->calls, &first->lanes);
		out_call_parts(out, &first->calls.timed, &first->spans,
			       first->waits.trails.histories);
		out_code(out, &page->code, page->paths);
	}
	out_char(out, '}');
}

static void fit_rows(struct html_page *page)
{
	while (!find_rows(page))
		paths_merge_more(page->paths);
}

/* False if no label has a value left. */
static bool merge_labels(struct html_page *page)
{
	bool has_merged = false;

	vec_each(placed, &page->placed)
		has_merged |= placed->labels && labels_merge_more(placed->labels, 0);
	return has_merged;
}

/* Gives up detail, in time or in paths as each takes the room, until the data fit. */
static struct error *write_page(struct html_page *page)
{
	struct slicer *slicer = &page->gatherings[0].slicer;

	paths_find(page->paths, MOST_PATHS);
	fit_rows(page);
	for (render(page); page->data.size > MOST_DATA_BYTES; render(page)) {
		bool has_paths = paths_count(page->paths);
		bool is_mostly_time = page->time_bytes > page->data.size / 4;

		if (slicer_count(slicer) > (has_paths ? FEWEST_SLICES : 2) &&
		    (is_mostly_time || !has_paths)) {
			slicer_coarsen(slicer);
			continue;
		}
		if (has_paths)
			paths_merge_more(page->paths);
		else if (!merge_labels(page))
			return error_new("the page would be over %d MB even with no call paths; "
					 "choose one event with --event",
					 MOST_DATA_BYTES / 1000000);
		fit_rows(page);
	}
	return document_write(&page->file, &page->data);
}

static struct error *page_of_one(struct session *session, const struct report_options *options,
				 const struct why_question *question,
				 const struct annotation_options *code, const char *path)
{
	if (has_counter_data(session->header)) {
		if (options->weight || options->event || session->filter)
			return error_new(
				"%s holds counts, to which no weight, --event or filter applies",
				session->header->name);
		return page_of_counters(session, AGGREGATE_AS_RECORDED, path);
	}

	scoped(page_free) struct html_page page = { .gathering_count = 1,
						    .paths = paths_new(false) };
	struct page_gathering *gathering = &page.gatherings[0];

	TRY(output_create(session->header, path, &page.file));
	TRY(gathering_start(gathering, session, options, question));
	TRY(gathering_run(gathering, true));
	vec_each(reading, &gathering->readings)
		vec_each(tally, &(*reading)->tallies)
			if ((*tally)->total.count)
				place_measure(&page, gathering,
					      gathering_measure(*reading, *tally));
	waits_add_spans(&gathering->waits, &gathering->spans, &gathering->lanes);
	vec_each(placed, &page.placed)
		code_add_profile(&page.code, placed->measure->tally, placed->counts_spans);
	code_find(&page.code, session, code);
	lanes_number(&gathering->lanes);
	return write_page(&page);
}

struct error *page_of_profile(struct session *session, const struct report_options *options,
			      const struct annotation_options *code, const char *path)
{
	return page_of_one(session, options, &(struct why_question){ 0 }, code, path);
}

struct error *page_of_answer(struct session *session, const struct report_options *options,
			     const struct why_question *question, const char *path)
{
	return page_of_one(session, options, question,
			   &(struct annotation_options){ .omits_text = true }, path);
}

static void place_pairs(struct html_page *page, const struct reading *before,
			const struct reading *after)
{
	vec_each(tally, &before->tallies) {
		const struct tally *other = diff_counterpart(*tally, before, after);

		if (!other || !((*tally)->total.count || other->total.count))
			continue;
		place_measure(page, &page->gatherings[0], gathering_measure(before, *tally));
		place_measure(page, &page->gatherings[1], gathering_measure(after, other));
	}
}

struct error *page_of_difference(struct session *before, struct session *after,
				 const struct report_options *options, const char *path)
{
	scoped(page_free) struct html_page page = { .gathering_count = 2,
						    .paths = paths_new(true) };
	struct page_gathering *gatherings = page.gatherings;

	TRY(output_check(before->header, path));
	TRY(output_check(after->header, path));
	TRY(atomic_file_create(&page.file, path,
			       before->header->output_mode & after->header->output_mode));
	TRY(gathering_start(&gatherings[0], before, options, NULL));
	TRY(gathering_start(&gatherings[1], after, options, NULL));
	TRY(gathering_run(&gatherings[0], false));
	TRY(gathering_run(&gatherings[1], false));
	TRY(diff_check_events(gatherings[0].readings.items[0], gatherings[1].readings.items[0]));
	vec_each(first, &gatherings[0].readings)
		vec_each(second, &gatherings[1].readings)
			if ((*first)->weight == (*second)->weight)
				place_pairs(&page, *first, *second);
	return write_page(&page);
}
