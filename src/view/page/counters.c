/* The page of what `stat record` counted. */
#include <math.h>

#include "analysis/counters/counter_sheet.h"
#include "format/output.h"
#include "pipeline/pipeline.h"
#include "view/page/about.h"
#include "view/page/document.h"
#include "view/page/page.h"
#include "view/stat/lines.h"

enum {
	MOST_POINTS = 2048,
	/* A count and a metric take at most 33 bytes, and the rest of a line as much as 8 points.
	 */
	MOST_COUNTS = MOST_DATA_BYTES / 33,
	POINTS_A_LINE_COSTS = 8,
};

/* One interval, or several that were joined to fit the page. */
struct point {
	uint64_t end;
	double *counts, *enabled; /* as a sheet's */
};

struct plotter {
	struct atomic_file file;
	struct about about;
	struct counter_sheet sheet, totals;
	enum aggregation aggregation;
	size_t width; /* how many counts a point has */
	size_t rounds, rounds_a_point;
	bool has_intervals;
	VEC(struct point) points;
	struct outbuf data;
};

static void point_free(struct point *point)
{
	free(point->counts);
	free(point->enabled);
}

static void plotter_free(struct plotter *plotter)
{
	vec_each(point, &plotter->points)
		point_free(point);
	vec_free(&plotter->points);
	sheet_free(&plotter->sheet);
	sheet_free(&plotter->totals);
	outbuf_free(&plotter->data);
	about_free(&plotter->about);
	atomic_file_close(&plotter->file);
}

static void extend_point(const struct plotter *plotter, struct point *point, struct point next)
{
	point->end = next.end;
	for (size_t i = 0; i < plotter->width; i++) {
		point->enabled[i] += next.enabled[i];
		if (!isnan(next.counts[i]))
			point->counts[i] =
				next.counts[i] + (isnan(point->counts[i]) ? 0 : point->counts[i]);
	}
}

static void join_points(struct plotter *plotter)
{
	struct point *points = plotter->points.items;

	for (size_t i = 0; i < plotter->points.count; i++) {
		if (i % 2) {
			extend_point(plotter, &points[i / 2], points[i]);
			point_free(&points[i]);
		} else {
			points[i / 2] = points[i];
		}
	}
	plotter->points.count = (plotter->points.count + 1) / 2;
	plotter->rounds_a_point *= 2;
}

static bool is_too_large(const struct plotter *plotter, size_t points)
{
	return points > MOST_POINTS ||
	       (points + POINTS_A_LINE_COSTS) * plotter->width > MOST_COUNTS;
}

static struct error *begin(struct plotter *plotter, const struct counter_round *round)
{
	const struct header *header = plotter->about.session->header;

	plotter->width = round->sums.place_count * header->events.count;
	if (is_too_large(plotter, 1))
		return error_new(
			"%zu counts at a time are too many for a page; sum them with --aggr",
			plotter->width);
	plotter->aggregation = round->aggregation;
	plotter->has_intervals = round->config->interval_ms;
	sheet_init(&plotter->sheet, header, round);
	sheet_init(&plotter->totals, header, round);
	return NULL;
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct plotter *plotter = self;

	if (!round->number)
		TRY(begin(plotter, round));
	sheet_set_totals(&plotter->totals, round);
	sheet_clear(&plotter->sheet);
	sheet_add_round(&plotter->sheet, round, round->duration);

	struct point point = { round->end.time, plotter->sheet.counts, plotter->sheet.enabled };

	if (plotter->rounds++ % plotter->rounds_a_point) {
		extend_point(plotter, &vec_last(&plotter->points), point);
		return NULL;
	}
	point.counts = xmemdup(point.counts, plotter->width * sizeof(double));
	point.enabled = xmemdup(point.enabled, plotter->width * sizeof(double));
	vec_push(&plotter->points, point);
	if (is_too_large(plotter, plotter->points.count))
		join_points(plotter);
	return NULL;
}

static void out_metric_number(struct outbuf *out, const struct metric *metric)
{
	if (metric->is_known && isfinite(metric->value))
		out_printf(out, "%.5g", metric->value);
	else
		out_text(out, "null");
}

static void out_metric_points(struct outbuf *out, const struct plotter *plotter, size_t place,
			      const struct event *event)
{
	size_t first = place * plotter->sheet.header->events.count;
	uint64_t start = 0;

	vec_each(point, &plotter->points) {
		struct metric metrics[MOST_METRICS];

		metrics_of_shares(plotter->sheet.metrics, event, &point->counts[first],
				  &point->enabled[first], (double)point->end - (double)start,
				  metrics);
		out_comma(out);
		out_metric_number(out, metrics);
		start = point->end;
	}
}

static void out_line(struct outbuf *out, const struct plotter *plotter, size_t place,
		     const struct event *event)
{
	const struct sheet_entry *entry = sheet_entry(&plotter->totals, place, event);
	size_t at = (size_t)(entry - plotter->totals.entries);
	struct metric metrics[MOST_METRICS];

	sheet_metrics(&plotter->totals, place, event, metrics);

	/* The page works out rates for itself, since their unit changes with their size. */
	bool has_metric = metrics->is_known && !metrics->is_rate;
	bool is_percent = metric_is_percent(metrics);

	out_comma(out);
	out_char(out, '{');
	out_number_member(out, "place", place);
	out_flag_member(out, "isSupported", entry->is_supported);
	out_double_member(out, "total", plotter->totals.counts[at]);
	out_double_member(out, "running", (double)entry->running / (double)MAX(entry->enabled, 1));
	out_text(out, ",\"counts\":[");
	vec_each(point, &plotter->points) {
		out_comma(out);
		out_json_double(out, point->counts[at]);
	}
	out_char(out, ']');
	if (has_metric) {
		autofree char *unit = xasprintf("%s%s", is_percent ? "% " : "", metrics->unit);

		out_text(out, ",\"metric\":{");
		out_label_member(out, "unit", unit);
		out_double_member(out, "total", metrics->value);
		out_text(out, ",\"values\":[");
		out_metric_points(out, plotter, place, event);
		out_text(out, "]}");
	}
	out_char(out, '}');
}

static void out_event(struct outbuf *out, const struct plotter *plotter, const struct event *event)
{
	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", event->name);
	out_label_member(out, "unit", event->unit ?: "");
	out_double_member(out, "scale", event->scale);
	out_text(out, ",\"lines\":[");
	for (size_t place = 0; place < plotter->totals.place_count; place++)
		if (sheet_entry(&plotter->totals, place, event)->cpu_count)
			out_line(out, plotter, place, event);
	out_text(out, "]}");
}

static void render(struct plotter *plotter)
{
	const struct counter_sheet *totals = &plotter->totals;
	scoped(outbuf_free) struct outbuf name = { 0 };
	struct outbuf *out = &plotter->data;

	out_text(out, "{\"recordings\":[");
	out_about(out, &plotter->about);
	out_text(out, "],\"counters\":{");
	out_flag_member(out, "hasIntervals", plotter->has_intervals);
	out_number_member(out, "intervalsAPoint", plotter->rounds_a_point);
	out_text(out, ",\"ends\":[");
	vec_each(point, &plotter->points) {
		out_comma(out);
		out_unsigned(out, point->end);
	}
	out_text(out, "],\"places\":[");
	for (size_t place = 0; place < totals->place_count; place++) {
		name.size = 0;
		out_place_name(&name, plotter->aggregation, &totals->places[place]);
		out_comma(out);
		out_json_text(out, outbuf_string(&name));
	}
	out_text(out, "],\"events\":[");
	vec_each(event, &totals->header->events)
		if (totals->shown_as[(*event)->index] == (*event)->index)
			out_event(out, plotter, *event);
	out_text(out, "]}}");
}

struct error *page_of_counters(struct session *session, enum aggregation aggregation,
			       const char *path)
{
	if (!has_counter_data(session->header))
		return error_new("%s holds samples, not counts; 'dwell report --html' shows those",
				 session->header->name);

	scoped(plotter_free) struct plotter plotter = { .rounds_a_point = 1 };

	TRY(output_create(session->header, path, &plotter.file));
	about_start(&plotter.about, session);

	scoped(close_consumer) struct consumer *counters = counters_new(
		session, &(struct counters_options){ aggregation, &plotter, take_round });

	TRY(pipeline_run(session, &counters, 1));
	if (!plotter.rounds)
		return error_new("%s ends before its first counts", session->header->name);
	render(&plotter);
	return document_write(&plotter.file, &plotter.data);
}
