/* The page of one recording's profiles, or of two recordings' side by side. */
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
};

static const double FIRST_LEAST_SHARE = 1e-7;

/* A measure, with the path of each of its entries. */
struct placed {
	const struct timed_tally *measure;
	struct page_gathering *gathering;
	struct page_path **paths;
};

/* The weight that an entry adds to one path in one lane. */
struct path_series {
	uint32_t path, lane;
	const struct series *series;
};

struct html_page {
	struct atomic_file file;
	struct page_gathering
		gatherings[2]; /* the recording; or the one before and the one after */
	size_t gathering_count;
	VEC(struct placed) placed; /* for each profile, one from each gathering */
	struct paths *paths;
	double least_share;
	VEC(struct path_series) parts;
	series_list series;
	struct outbuf data;
};

static void page_free(struct html_page *page)
{
	vec_each(placed, &page->placed)
		free(placed->paths);
	vec_free(&page->placed);
	vec_free(&page->parts);
	vec_free(&page->series);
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
	struct placed placed = { measure, gathering,
				 xcalloc(tally->entries.count, sizeof(struct page_path *)) };
	autofree double *by_thread = NULL;
	double shown = 0;

	vec_each(entry, &tally->entries) {
		shown += (double)(*entry)->amount.weight;
		lane_of(&gathering->lanes, (*entry)->thread);
	}
	by_thread = xcalloc(gathering->lanes.by_thread.count, sizeof(*by_thread));
	paths_start_profile(page->paths, gathering->about.session);
	vec_each(each, &tally->entries) {
		const struct profile_entry *entry = *each;
		struct lane *lane = lane_of(&gathering->lanes, entry->thread);
		double share = (double)entry->amount.weight / MAX(shown, 1);

		placed.paths[entry->index] = paths_add(page->paths, entry, share);
		by_thread[entry->thread->index] += share;
		lane->share = MAX(lane->share, by_thread[entry->thread->index]);
	}
	vec_push(&page->placed, placed);
}

static int compare_parts(const void *left, const void *right)
{
	const struct path_series *a = left, *b = right;

	return ORDER(a->path, b->path) ?: ORDER(a->lane, b->lane);
}

/* Returns the weight of the entries whose paths were merged. */
static uint64_t gather_parts(struct html_page *page, const struct placed *placed)
{
	uint64_t merged = 0;

	page->parts.count = 0;
	vec_each(each, &placed->measure->tally->entries) {
		const struct profile_entry *entry = *each;
		bool is_merged;

		if (!entry->amount.weight)
			continue;
		vec_push(&page->parts,
			 (struct path_series){
				 paths_number(page->paths, placed->paths[entry->index], &is_merged),
				 lane_of(&placed->gathering->lanes, entry->thread)->number,
				 placed->measure->by_entry.items[entry->index] });
		merged += is_merged ? entry->amount.weight : 0;
	}
	vec_sort(&page->parts, compare_parts);
	return merged;
}

/* Returns how many of the bytes are times. */
static size_t out_tally(struct html_page *page, const struct placed *placed)
{
	const struct series *hidden = placed->measure->hidden;
	struct slicer *slicer = &placed->gathering->slicer;
	struct outbuf *out = &page->data;
	size_t time_bytes = 0;

	out_comma(out);
	out_char(out, '{');
	out_number_member(out, "merged", gather_parts(page, placed));
	out_number_member(out, "unobserved", placed->measure->tally->unobserved.weight);
	out_text(out, ",\"hidden\":[");
	out_series(out, slicer, &hidden, 1);
	out_text(out, "],\"rows\":[");
	vec_each(part, &page->parts) {
		vec_push(&page->series, part->series);
		if (part != &vec_last(&page->parts) && !compare_parts(part, part + 1))
			continue;
		out_comma(out);
		out_printf(out, "[%" PRIu32 ",%" PRIu32 ",", part->path, part->lane);
		out_series(out, slicer, page->series.items, page->series.count);
		out_char(out, ']');
		time_bytes += BYTES_A_SLICE * (MAX(slicer->merged.slices.count, 1) - 1);
		page->series.count = 0;
	}
	out_text(out, "]}");
	return time_bytes;
}

static size_t out_profiles(struct html_page *page)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "time", [UNIT_BYTES] = "bytes"
	};
	struct outbuf *out = &page->data;
	size_t time_bytes = 0;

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
			time_bytes += out_tally(page, &page->placed.items[at + i]);
		out_text(out, "]}");
	}
	out_char(out, ']');
	return time_bytes;
}

/* Returns about how many of the bytes would go if there were no timeline. */
static size_t render(struct html_page *page)
{
	struct page_gathering *first = &page->gatherings[0];
	struct outbuf *out = &page->data;

	out->size = 0;
	paths_prune(page->paths, page->least_share);
	out_text(out, "{\"recordings\":[");
	for (size_t i = 0; i < page->gathering_count; i++) {
		out_comma(out);
		out_about(out, &page->gatherings[i].about);
	}
	out_char(out, ']');
	out_double_member(out, "leastShare", page->least_share);

	size_t time_bytes = out_profiles(page);

	out_paths(out, page->paths);
	if (has_timeline(page)) {
		size_t start = out->size;

		out_key(out, "timeline");
		out_timeline(out, &first->lanes);
		time_bytes += out->size - start;
		out_key(out, "syscalls");
		out_call_table(out, &first->calls);
		out_key(out, "allocations");
		out_sites(out, first);
	}
	out_char(out, '}');
	return time_bytes;
}

static void merge_more_paths(struct html_page *page)
{
	page->least_share = MAX(2 * page->least_share, FIRST_LEAST_SHARE);
}

/* Gives up detail, in time or in paths as each takes the room, until the data fit. */
static struct error *write_page(struct html_page *page)
{
	struct slicer *slicer = &page->gatherings[0].slicer;
	size_t path_count;

	while ((path_count = paths_count(page->paths, page->least_share)) > MOST_PATHS)
		merge_more_paths(page);
	for (size_t time_bytes = render(page); page->data.size > MOST_DATA_BYTES;
	     time_bytes = render(page)) {
		bool is_mostly_time = time_bytes > page->data.size / 4;

		if (slicer_count(slicer) > (path_count ? FEWEST_SLICES : 2) &&
		    (is_mostly_time || !path_count)) {
			slicer_coarsen(slicer);
			continue;
		}
		if (!path_count)
			return error_new("the page would be over %d MB even with no call paths; "
					 "choose one event with --event",
					 MOST_DATA_BYTES / 1000000);
		for (size_t before = path_count; path_count == before;
		     path_count = paths_count(page->paths, page->least_share))
			merge_more_paths(page);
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
