#include "view/stat/stat.h"

#include <locale.h>
#include <math.h>

#include "pipeline/pipeline.h"
#include "view/stat/metric_table.h"

#define CLEAR_SCREEN "\033[H\033[2J"

enum {
	LEAST_UNIT_WIDTH = 4,
	MOST_UNIT_WIDTH = 32, /* Every line is padded to it, so an absurd unit must not multiply. */
	INTERVALS_UNDER_A_HEADING = 25,
	SECONDS_WIDTH = 17,
	NANOSECOND_DIGITS = 9,
	PERCENT_PER_MARK = 5,
	MOST_MARKS = 60,
};

/* A thread's entry for one event. */
struct ranked {
	double count;
	size_t place;
};

struct stat_printer {
	const struct header *header;
	const struct stat_options *options;
	const struct sink *sink;
	const struct reporter *reporter;
	locale_t locale; /* the user's, for tables; or 0 */
	time_t start;
	struct outbuf out;

	const struct counter_config *config; /* NULL until the first round */
	struct counter_round_end last;
	struct sheet_style style;
	struct counter_sheet sheet, totals;
	struct metric_table *metric_table; /* under --metric-only, from the first sheet on */
	VEC(uint64_t) run_times;
	VEC(struct ranked) threads;
};

static bool is_table(const struct stat_options *options)
{
	return !options->json && !options->separator;
}

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	return ORDER(b->count, a->count) ?: ORDER(a->place, b->place);
}

static void print_threads(struct stat_printer *printer, const struct counter_sheet *sheet,
			  const struct event *event)
{
	printer->threads.count = 0;
	for (size_t place = 0; place < sheet->place_count; place++) {
		double count = sheet_entry(sheet, place, event)->count.value;

		if (count || !printer->config->hides_idle_threads)
			vec_push(&printer->threads, (struct ranked){ count, place });
	}
	vec_sort(&printer->threads, compare_ranks);
	vec_each(thread, &printer->threads)
		print_entry(&printer->out, &printer->style, sheet, thread->place, event);
}

static bool is_idle_thread(const struct stat_printer *printer, const struct counter_sheet *sheet,
			   size_t place)
{
	vec_each(event, &printer->header->events)
		if (sheet_entry(sheet, place, *event)->count.value)
			return false;
	return printer->style.aggregation == AGGREGATE_BY_THREAD &&
	       printer->config->hides_idle_threads;
}

static void print_metrics(struct stat_printer *printer, const struct counter_sheet *sheet,
			  bool has_headings)
{
	bool is_first = !printer->metric_table;

	if (is_first)
		printer->metric_table = metric_table_new(&printer->style, sheet);
	if (is_first && metric_table_is_empty(printer->metric_table))
		report_warning(printer->reporter,
			       "the events that could be counted give no metric; "
			       "--no-metric-only shows their counts");
	if (is_table(printer->options) ? has_headings : is_first)
		metric_table_print_headings(&printer->out, printer->metric_table);
	for (size_t place = 0; place < sheet->place_count; place++)
		if (!is_idle_thread(printer, sheet, place))
			metric_table_print_place(&printer->out, printer->metric_table, sheet,
						 place);
}

/* CPUs and threads are listed under each event, but events under each core, socket or node. */
static void print_entries(struct stat_printer *printer, const struct counter_sheet *sheet,
			  bool has_headings)
{
	const struct sheet_style *style = &printer->style;

	if (printer->options->times_only)
		return;
	if (has_headings && style->interval != NO_TIME && is_table(printer->options) &&
	    !printer->options->metrics_only)
		print_column_names(&printer->out, style);
	if (printer->options->metrics_only) {
		print_metrics(printer, sheet, has_headings);
	} else if (style->aggregation == AGGREGATE_BY_THREAD) {
		vec_each(event, &printer->header->events)
			print_threads(printer, sheet, *event);
	} else if (style->aggregation == AGGREGATE_BY_CPU) {
		vec_each(event, &printer->header->events)
			for (size_t place = 0; place < sheet->place_count; place++)
				print_entry(&printer->out, style, sheet, place, *event);
	} else {
		for (size_t place = 0; place < sheet->place_count; place++)
			vec_each(event, &printer->header->events)
				print_entry(&printer->out, style, sheet, place, *event);
	}
}

/* perf does not record what it counted, so its own command line stands in. */
static void print_subject(struct stat_printer *printer)
{
	const string_list *words = &printer->header->command_line;
	struct bytes subject = printer->config->subject;
	struct outbuf *out = &printer->out;

	if (printer->options->is_of_a_pipe) {
		out_text(out, "'pipe'");
		return;
	}
	if (subject.data) {
		out_escaped_bytes(out, subject);
		return;
	}
	out_text(out, words->count ? "'" : "'pipe");
	vec_each(word, words) {
		out_text(out, word == words->items ? "" : " ");
		out_name(out, *word);
	}
	out_char(out, '\'');
}

static double seconds(double nanoseconds)
{
	return nanoseconds / (double)NS_PER_SECOND;
}

static void out_seconds(struct outbuf *out, double nanoseconds, int decimals)
{
	out_printf(out, " %*.*f", SECONDS_WIDTH, decimals, seconds(nanoseconds));
}

static void print_runs(struct stat_printer *printer, double mean, int decimals)
{
	struct outbuf *out = &printer->out;
	size_t start = out->size;

	out_seconds(out, mean, decimals);

	int indent = (int)strspn(outbuf_string(out) + start, " ");

	out->size = start;
	out_printf(out, "%*s# Table of individual measurements:\n", indent, "");
	vec_each(run, &printer->run_times) {
		double time = (double)MAX(*run, 1);
		double marks = fabs(100 * (time - mean) / time) / PERCENT_PER_MARK;

		out_seconds(out, time, decimals);
		out_printf(out, " (%+.*f) ", decimals, seconds(time - mean));
		out_repeat(out, '#', 1 + (ptrdiff_t)fmin(marks, MOST_MARKS));
		out_char(out, '\n');
	}
	out_printf(out, "\n%*s# Final result:\n", indent, "");
}

/* Two digits more than the error's first. */
static void print_mean_time(struct stat_printer *printer, const struct mean *elapsed)
{
	double error = seconds(mean_error(elapsed));
	int decimals = (int)fmin(fmax(ceil(-log10(error)), 0) + 2, NANOSECOND_DIGITS);
	struct outbuf *out = &printer->out;

	if (printer->options->lists_runs)
		print_runs(printer, elapsed->value, decimals);
	out_seconds(out, elapsed->value, decimals);
	out_printf(out, " +- %.*f seconds time elapsed", decimals, error);
	print_relative_error(out, elapsed);
	out_char(out, '\n');
}

static void print_times(struct stat_printer *printer, const struct mean *elapsed)
{
	struct outbuf *out = &printer->out;

	out_seconds(out, elapsed->value, NANOSECOND_DIGITS);
	out_text(out, " seconds time elapsed\n");
	if (!printer->last.has_usage)
		return;
	out_char(out, '\n');
	out_seconds(out, (double)printer->last.user_time, NANOSECOND_DIGITS);
	out_text(out, " seconds user\n");
	out_seconds(out, (double)printer->last.system_time, NANOSECOND_DIGITS);
	out_text(out, " seconds sys\n\n");
}

static void print_whole_run(struct stat_printer *printer, const struct counter_sheet *sheet)
{
	struct outbuf *out = &printer->out;
	uint64_t runs = sheet->elapsed.count;

	printer->style.interval = NO_TIME;
	if (!is_table(printer->options)) {
		print_entries(printer, sheet, true);
		return;
	}
	out_text(out, "\n Performance counter stats for ");
	print_subject(printer);
	if (runs > 1)
		out_printf(out, " (%" PRIu64 " runs)", runs);
	out_text(out, ":\n\n");
	print_entries(printer, sheet, true);
	out_text(out, printer->options->times_only ? "" : "\n");
	if (runs > 1)
		print_mean_time(printer, &sheet->elapsed);
	else
		print_times(printer, &sheet->elapsed);
	out_char(out, '\n');
}

/* perf sets each interval's clocks against the length that was asked for: show what it showed. */
static uint64_t interval_length(const struct counter_round *round)
{
	return round->config->subject.data ? round->duration
					   : round->config->interval_ms * NS_PER_MS;
}

static void print_interval(struct stat_printer *printer, const struct counter_round *round)
{
	const struct stat_options *options = printer->options;

	sheet_add_round(&printer->sheet, round, interval_length(round));
	if (options->clears_screen)
		out_text(&printer->out, CLEAR_SCREEN);
	printer->style.interval = round->end.time;
	print_entries(printer, &printer->sheet,
		      options->clears_screen || round->number % INTERVALS_UNDER_A_HEADING == 0);
	if (options->summary)
		sheet_set_totals(&printer->totals, round);
}

static void begin(struct stat_printer *printer, const struct counter_round *round)
{
	size_t unit_width = LEAST_UNIT_WIDTH;
	char date[sizeof("Thu Jan  1 00:00:00 1970\n")];

	vec_each(event, &printer->header->events)
		if ((*event)->unit)
			unit_width = MAX(unit_width, strnlen((*event)->unit, MOST_UNIT_WIDTH));
	printer->config = round->config;
	printer->style = (struct sheet_style){ printer->options, round->aggregation,
					       (int)unit_width, printer->options->averages_runs };
	vec_each(event, &printer->header->events)
		printer->style.shows_cgroups |= (*event)->cgroup != NULL;
	sheet_init(&printer->sheet, printer->header, round);
	if (printer->options->summary)
		sheet_init(&printer->totals, printer->header, round);
	/* JSON has no comments. */
	if (printer->options->shows_start && !printer->options->json &&
	    ctime_r(&printer->start, date))
		out_printf(&printer->out, "# started on %s\n", date);
}

static void print_readings(struct outbuf *out, const struct counter_table *sums)
{
	for (const struct counter_row *row = sums->rows; row < sums->rows + sums->count; row++) {
		if (!row->is_supported)
			continue;
		out_name(out, row->event->name);
		out_printf(out, ": %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", row->delta.value,
			   row->delta.enabled, row->delta.running);
	}
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct stat_printer *printer = self;

	if (!round->number)
		begin(printer, round);
	printer->last = round->end;
	if (printer->options->shows_readings)
		print_readings(&printer->out, &round->sums);
	if (printer->options->averages_runs) {
		sheet_add_round(&printer->sheet, round, round->duration);
		vec_push(&printer->run_times, round->duration);
		return NULL;
	}
	sheet_clear(&printer->sheet);
	if (round->config->interval_ms) {
		print_interval(printer, round);
	} else {
		sheet_add_round(&printer->sheet, round, round->duration);
		print_whole_run(printer, &printer->sheet);
	}
	return sink_flush_if_full(printer->sink, &printer->out);
}

static struct error *flush(void *self)
{
	struct stat_printer *printer = self;

	return sink_flush(printer->sink, &printer->out);
}

static struct error *finish(struct stat_printer *printer)
{
	if (!printer->config)
		return error_new("%s ends before its first counts", printer->header->name);
	printer->style.is_summary = printer->options->summary && printer->config->interval_ms;
	if (printer->options->averages_runs)
		print_whole_run(printer, &printer->sheet);
	else if (printer->style.is_summary)
		print_whole_run(printer, &printer->totals);
	return flush(printer);
}

static void free_printer(struct stat_printer *printer)
{
	if (printer->locale) {
		uselocale(LC_GLOBAL_LOCALE);
		freelocale(printer->locale);
	}
	outbuf_free(&printer->out);
	metric_table_free(printer->metric_table);
	sheet_free(&printer->sheet);
	sheet_free(&printer->totals);
	vec_free(&printer->run_times);
	vec_free(&printer->threads);
}

struct error *stat_print(struct session *session, const struct stat_options *options,
			 const struct sink *sink)
{
	if (!has_counter_data(session->header))
		return error_new("%s holds samples, not counts; 'dwell report' shows those",
				 session->header->name);

	const struct sink cells = sink_of_cells(*sink, options->separator);
	scoped(free_printer) struct stat_printer printer = { session->header, options, &cells,
							     session->reporter,
							     .start = time(NULL) };
	scoped(close_consumer) struct consumer *counters =
		counters_new(session, &(struct counters_options){ options->aggregation, &printer,
								  take_round, flush });

	/* What programs read keeps its decimal points in any locale. */
	if (is_table(options))
		printer.locale = newlocale(LC_NUMERIC_MASK, "", NULL);
	uselocale(printer.locale);
	TRY(pipeline_run(session, &counters, 1));
	return finish(&printer);
}
