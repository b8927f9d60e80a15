/* The page of one recording's profiles, or of two recordings' side by side. */
#include "base/radix.h"
#include "format/output.h"
#include "view/diff/diff.h"
#include "view/page/document.h"
#include "view/page/page.h"
#include "view/page/paths.h"
#include "view/page/sites.h"

enum {
	MOST_PATHS = 250000, /* that a browser turns into a flame graph without a pause */
	FEWEST_SLICES = 64,  /* past this, merging paths costs the reader less */
	BYTES_A_SLICE = 8,   /* roughly */
	BYTES_A_ROW = 16,    /* with one slice; nearly all take more */
};

/* A measure, among the page's paths. */
struct placed {
	const struct timed_tally *measure;
	struct page_gathering *gathering;
	uint32_t first_entry;
	bool counts_spans;
};

/* The entries of one measure, by their path and lane on the page. */
struct page_rows {
	struct intmap by_key;
	VEC(uint64_t) keys;   /* the path, above the lane */
	VEC(uint32_t) starts; /* among the series */
	VEC(uint32_t) of_entry;
	series_list series;
	uint64_t merged; /* the weight of the entries whose paths were */
};

struct html_page {
	struct atomic_file file;
	struct page_gathering
		gatherings[2]; /* the recording; or the one before and the one after */
	size_t gathering_count;
	VEC(struct placed) placed; /* for each profile, one from each gathering */
	struct page_paths *paths;
	/* Of the rendering at hand: */
	size_t room_for_rows;
	size_t time_bytes; /* about how many would go if there were no timeline */
	struct outbuf data;
};

static void page_free(struct html_page *page)
{
	vec_free(&page->placed);
	outbuf_free(&page->data);
	paths_free(page->paths);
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
	vec_push(&page->placed, (struct placed){ measure, gathering,
						 paths_add(page->paths, gathering->about.session,
							   tally, counts_spans),
						 counts_spans });
}

static void page_rows_free(struct page_rows *rows)
{
	intmap_free(&rows->by_key);
	vec_free(&rows->keys);
	vec_free(&rows->starts);
	vec_free(&rows->of_entry);
	vec_free(&rows->series);
}

/* Rows are numbered from 1, and `starts` counts their entries. False if the page has no room. */
static bool find_rows(struct html_page *page, const struct placed *placed, struct page_rows *rows)
{
	const struct timed_tally *measure = placed->measure;
	const struct lane *lanes = placed->gathering->lanes.by_thread.items;

	vec_extend(&rows->of_entry, measure->tally->entries.count);
	vec_push(&rows->starts, 0);
	for (uint32_t i = 0; i < measure->tally->entries.count; i++) {
		const struct profile_entry *entry = measure->tally->entries.items[i];
		uint64_t weight = amount_by(entry->amount, placed->counts_spans);
		bool is_merged;

		if (!weight)
			continue;

		uint64_t path = paths_number(page->paths, placed->first_entry + i, &is_merged);
		uint64_t key = path << 32 | lanes[entry->thread->index].number;
		uintptr_t row = (uintptr_t)intmap_get(&rows->by_key, key);

		if (!row) {
			if (!page->room_for_rows)
				return false;
			page->room_for_rows--;
			vec_push(&rows->keys, key);
			vec_push(&rows->starts, 0);
			row = rows->keys.count;
			intmap_put(&rows->by_key, key, (void *)row);
		}
		rows->of_entry.items[entry->index] = (uint32_t)row;
		rows->starts.items[row]++;
		rows->merged += is_merged ? weight : 0;
	}
	intmap_free(&rows->by_key);
	return true;
}

/* A counting sort. Afterwards a row's series end where the next row's start. */
static void deal_series(const struct timed_tally *measure, struct page_rows *rows)
{
	uint32_t *starts = rows->starts.items, total = 0;

	vec_each(start, &rows->starts)
		*start = total += *start;
	vec_extend(&rows->series, total);
	for (size_t i = 0; i < rows->of_entry.count; i++)
		if (rows->of_entry.items[i])
			rows->series.items[--starts[rows->of_entry.items[i]]] =
				measure->by_entry.items[i];
	vec_push(&rows->starts, total);
}

static bool out_tally(struct html_page *page, const struct placed *placed)
{
	const struct timed_tally *measure = placed->measure;
	const struct series *hidden = measure->hidden;
	const struct slicer *slicer = &placed->gathering->slicer;
	struct outbuf *out = &page->data;
	scoped(page_rows_free) struct page_rows rows = { 0 };

	if (!find_rows(page, placed, &rows))
		return false;
	deal_series(measure, &rows);

	autofree uint32_t *order = xcalloc(rows.keys.count, sizeof(*order));

	for (uint32_t i = 0; i < rows.keys.count; i++)
		order[i] = i + 1;
	radix_sort(rows.keys.items, order, rows.keys.count);
	out_comma(out);
	out_char(out, '{');
	out_number_member(out, "merged", rows.merged);
	out_number_member(out, "unobserved",
			  amount_by(measure->tally->unobserved, placed->counts_spans));
	out_text(out, ",\"hidden\":[");
	out_series_by(out, slicer, &hidden, 1, placed->counts_spans);
	out_text(out, "],\"rows\":[");
	for (size_t i = 0; i < rows.keys.count; i++) {
		const uint32_t *start = &rows.starts.items[order[i]];

		out_text(out, i ? ",[" : "[");
		out_unsigned(out, rows.keys.items[i] >> 32);
		out_char(out, ',');
		out_unsigned(out, (uint32_t)rows.keys.items[i]);
		out_char(out, ',');

		size_t slices = out_series_by(out, slicer, rows.series.items + start[0],
					      start[1] - start[0], placed->counts_spans);

		out_char(out, ']');
		page->time_bytes += BYTES_A_SLICE * (MAX(slices, 1) - 1);
	}
	out_text(out, "]}");
	return true;
}

static bool out_profiles(struct html_page *page)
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
		out_label_member(out, "unit", units[tally->weight->unit]);
		out_label_member(out, "event", tally->event ? tally->event->name : "");
		out_text(out, ",\"tallies\":[");
		for (size_t i = 0; i < page->gathering_count; i++)
			if (!out_tally(page, &page->placed.items[at + i]))
				return false;
		out_text(out, "]}");
	}
	out_char(out, ']');
	return true;
}

/* Stops short, and returns false, if the rows would not fit even with no times. */
static bool render(struct html_page *page)
{
	struct page_gathering *first = &page->gatherings[0];
	struct outbuf *out = &page->data;

	out->size = page->time_bytes = 0;
	page->room_for_rows = paths_count(page->paths) ? MOST_DATA_BYTES / BYTES_A_ROW : SIZE_MAX;
	paths_forget_numbers(page->paths);
	out_text(out, "{\"recordings\":[");
	for (size_t i = 0; i < page->gathering_count; i++) {
		out_comma(out);
		out_about(out, &page->gatherings[i].about);
	}
	out_char(out, ']');
	out_double_member(out, "leastShare", paths_least_share(page->paths));
	if (!out_profiles(page))
		return false;
	out_paths(out, page->paths);
	if (has_timeline(page)) {
		size_t start = out->size;

		out_key(out, "timeline");
		out_timeline(out, &first->lanes);
		page->time_bytes += out->size - start;
		out_key(out, "syscalls");
		out_call_table(out, &first->calls);
		out_key(out, "allocations");
		out_sites(out, first);
	}
	out_char(out, '}');
	return true;
}

/* Gives up detail, in time or in paths as each takes the room, until the data fit. */
static struct error *write_page(struct html_page *page)
{
	struct slicer *slicer = &page->gatherings[0].slicer;

	paths_find(page->paths, MOST_PATHS);
	for (bool is_whole; !(is_whole = render(page)) || page->data.size > MOST_DATA_BYTES;) {
		bool has_paths = paths_count(page->paths);
		bool is_mostly_time = is_whole && page->time_bytes > page->data.size / 4;

		if (slicer_count(slicer) > (has_paths ? FEWEST_SLICES : 2) &&
		    (is_mostly_time || !has_paths))
			slicer_coarsen(slicer);
		else if (has_paths)
			paths_merge_more(page->paths);
		else
			return error_new("the page would be over %d MB even with no call paths; "
					 "choose one event with --event",
					 MOST_DATA_BYTES / 1000000);
	}
	return document_write(&page->file, &page->data);
}

struct error *page_of_profile(struct session *session, const struct report_options *options,
			      const char *path)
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
	TRY(gathering_start(gathering, session, options));
	TRY(gathering_run(gathering, true));
	vec_each(reading, &gathering->readings)
		vec_each(tally, &(*reading)->tallies)
			if ((*tally)->total.count)
				place_measure(&page, gathering,
					      gathering_measure(*reading, *tally));
	lanes_number(&gathering->lanes);
	return write_page(&page);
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
	TRY(gathering_start(&gatherings[0], before, options));
	TRY(gathering_start(&gatherings[1], after, options));
	TRY(gathering_run(&gatherings[0], false));
	TRY(gathering_run(&gatherings[1], false));
	TRY(diff_check_events(gatherings[0].readings.items[0], gatherings[1].readings.items[0]));
	vec_each(first, &gatherings[0].readings)
		vec_each(second, &gatherings[1].readings)
			if ((*first)->weight == (*second)->weight)
				place_pairs(&page, *first, *second);
	return write_page(&page);
}
