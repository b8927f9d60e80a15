#include "view/stat/lines.h"

#include <math.h>

#include "base/json.h"
#include "view/stat/metric_text.h"

/* Of the table's columns. */
enum {
	TIME_WIDTH = 16,
	COMM_WIDTH = 16,
	CPU_COUNT_WIDTH = 4,
	VALUE_WIDTH = 18,
	NAME_WIDTH = 32,
	UNCOUNTED_NAME_WIDTH = 25,
	METRIC_WIDTH = 35,
	SECOND_METRIC_INDENT = 49,
	SECOND_METRIC_CPU_INDENT = 8,
};

static const struct {
	const char *key;      /* in JSON */
	const char *headings; /* from after the time up to the counts */
	int number_width;     /* of the label's last number */
	bool shows_cpu_count;
	int skipped_fields; /* by a line of separated values that holds only a metric */
} labels[] = {
	[AGGREGATE_ALL] = { NULL, "", 0, false, 3 },
	[AGGREGATE_BY_NODE] = { "node", " node   cpus", 5, true, 4 },
	[AGGREGATE_BY_SOCKET] = { "socket", " socket cpus", 5, true, 5 },
	[AGGREGATE_BY_DIE] = { "die", " die          cpus", 8, true, 5 },
	[AGGREGATE_BY_CORE] = { "core", " core            cpus", 8, true, 5 },
	[AGGREGATE_BY_CPU] = { "cpu", " CPU       ", 7, false, 4 },
	[AGGREGATE_BY_THREAD] = { "thread", "             comm-pid     ", 8, false, 4 },
	[AGGREGATE_BY_CLUSTER] = { "cluster", " cluster              cpus", 12, true, 5 },
	[AGGREGATE_BY_L1...
		AGGREGATE_BY_LAST_CACHE] = { "cache", " cache                  cpus", 12, true, 5 },
};

struct stat_line {
	struct outbuf *out;
	const struct sheet_style *style;
	const struct counter_place *place;
	const struct event *event;
	const struct sheet_entry *entry;
	struct metric metrics[MOST_METRICS];
	size_t metric_count;
	uint32_t cpu_count;
	bool is_of_core; /* among lines for CPUs */
};

static double relative_error(const struct mean *mean)
{
	return mean->value ? 100 * mean_error(mean) / mean->value : 0;
}

void print_relative_error(struct outbuf *out, const struct mean *mean)
{
	if (relative_error(mean))
		out_printf(out, "  ( +-%6.2f%% )", relative_error(mean));
}

void print_column_names(struct outbuf *out, const struct sheet_style *style)
{
	out_printf(out, "#%*s%s %*s %*s events\n", TIME_WIDTH - 1, "time",
		   labels[style->aggregation].headings, VALUE_WIDTH, "counts", style->unit_width,
		   "unit");
}

static void out_column(struct outbuf *out, const char *text, int width)
{
	size_t start = out->size;

	out_name(out, text);
	out_pad(out, start, width);
}

static void out_interval(struct outbuf *out, uint64_t time, int width)
{
	size_t start = out->size;

	out_printf(out, "%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
	out_pad(out, start, width);
}

/* Writes the label of a place up to its last number, and returns that. */
static int32_t start_label(struct outbuf *out, enum aggregation aggregation,
			   const struct counter_place *place, int comm_width, bool is_json)
{
	switch (aggregation) {
	case AGGREGATE_BY_NODE:
		out_char(out, 'N');
		return place->node;
	case AGGREGATE_BY_SOCKET:
		out_char(out, 'S');
		return place->socket;
	case AGGREGATE_BY_DIE:
		out_printf(out, "S%" PRId32 "-D", place->socket);
		return place->die;
	case AGGREGATE_BY_CORE:
		out_printf(out, "S%" PRId32 "-D%" PRId32 "-C", place->socket, place->die);
		return place->core;
	case AGGREGATE_BY_CLUSTER:
		out_printf(out, "S%" PRId32 "-D%" PRId32 "-CLS", place->socket, place->die);
		return place->cluster;
	case AGGREGATE_BY_L1 ... AGGREGATE_BY_LAST_CACHE:
		out_printf(out, "S%" PRId32 "-D%" PRId32 "-L%" PRId32 "-ID", place->socket,
			   place->die, place->cache_level);
		return place->cache;
	case AGGREGATE_BY_THREAD:
		out_column(out, place->comm, comm_width);
		out_char(out, '-');
		return place->tid;
	default:
		out_text(out, is_json ? "" : "CPU");
		return place->cpu;
	}
}

void out_place_name(struct outbuf *out, enum aggregation aggregation,
		    const struct counter_place *place)
{
	if (aggregation != AGGREGATE_ALL)
		out_signed(out, start_label(out, aggregation, place, 0, false));
}

static enum aggregation label_of(const struct stat_line *line)
{
	return line->is_of_core ? AGGREGATE_BY_CORE : line->style->aggregation;
}

static void out_time_field(const struct stat_line *line, const char *separator)
{
	if (line->style->interval == NO_TIME)
		return;
	out_interval(line->out, line->style->interval, TIME_WIDTH);
	out_text(line->out, separator);
}

static void out_place_fields(const struct stat_line *line, const char *separator, bool is_padded)
{
	enum aggregation aggregation = line->style->aggregation;
	struct outbuf *out = line->out;

	if (aggregation == AGGREGATE_ALL)
		return;

	int32_t number =
		start_label(out, label_of(line), line->place, is_padded ? COMM_WIDTH : 0, false);
	int width = line->is_of_core ? 2 : labels[aggregation].number_width;

	out_printf(out, "%-*" PRId32 "%s", is_padded ? width : 0, number, separator);
	if (labels[aggregation].shows_cpu_count)
		out_printf(out, "%*" PRIu32 "%s", is_padded ? CPU_COUNT_WIDTH : 0, line->cpu_count,
			   separator);
}

static const char *why_uncounted(const struct sheet_entry *entry)
{
	return entry->is_supported ? "<not counted>" : "<not supported>";
}

static double value_of(const struct stat_line *line)
{
	return line->entry->count.value * line->event->scale;
}

static void out_value(const struct stat_line *line, int width, bool groups_digits)
{
	int decimals = floor(line->event->scale) == line->event->scale ? 0 : 2;

	if (entry_is_counted(line->entry))
		out_printf(line->out, groups_digits ? "%'*.*f" : "%*.*f", width, decimals,
			   value_of(line));
	else
		out_column(line->out, why_uncounted(line->entry), width);
}

static double running_percent(const struct sheet_entry *entry)
{
	return entry->running == entry->enabled || !entry->enabled
		       ? 100
		       : 100 * (double)entry->running / (double)entry->enabled;
}

static void out_table_metric(struct outbuf *out, const struct metric *metric)
{
	size_t start = out->size;

	if (metric->is_known) {
		out_text(out, " # ");
		out_metric(out, metric);
	}
	out_pad(out, start, -METRIC_WIDTH);
}

static void out_cgroup(const struct stat_line *line, const char *separator)
{
	if (!line->style->shows_cgroups)
		return;
	out_text(line->out, separator);
	out_name(line->out, line->event->cgroup ?: "");
}

static void print_table_line(const struct stat_line *line)
{
	const struct sheet_style *style = line->style;
	const struct sheet_entry *entry = line->entry;
	struct outbuf *out = line->out;

	out_time_field(line, " ");
	out_place_fields(line, " ", true);
	out_value(line, VALUE_WIDTH, !style->options->plain_numbers);
	out_char(out, ' ');
	out_column(out, line->event->unit ?: "", -style->unit_width);
	out_char(out, ' ');
	out_column(out, line->event->name,
		   entry_is_counted(entry) ? -NAME_WIDTH : -UNCOUNTED_NAME_WIDTH);
	out_cgroup(line, " ");
	out_table_metric(out, &line->metrics[0]);
	for (size_t i = 1; i < line->metric_count; i++) {
		if (!line->metrics[i].is_known)
			continue;
		out_char(out, '\n');
		out_time_field(line, " ");
		out_place_fields(line, " ", true);
		out_repeat(out, ' ', SECOND_METRIC_INDENT);
		if (style->aggregation == AGGREGATE_BY_CPU)
			out_repeat(out, ' ', SECOND_METRIC_CPU_INDENT);
		out_table_metric(out, &line->metrics[i]);
	}
	print_relative_error(out, &entry->count);
	if (entry->running != entry->enabled)
		out_printf(out, "  (%.2f%%)", running_percent(entry));
	out_char(out, '\n');
}

static uint64_t running_time(const struct sheet_entry *entry)
{
	return entry->running / MAX(entry->count.count, 1);
}

/* For programs, perf gives whole percents. */
static double whole_running_percent(const struct sheet_entry *entry)
{
	return floor(running_percent(entry));
}

static void end_separated_line(struct outbuf *out, const char *separator,
			       const struct metric *metric)
{
	out_text(out, separator);
	if (metric->is_known)
		out_metric_value(out, metric);
	out_printf(out, "%s%s\n", separator,
		   metric->is_known || metric->is_asked_for ? metric->unit : "");
}

static void start_separated_line(const struct stat_line *line)
{
	const struct stat_options *options = line->style->options;

	if (line->style->is_summary && !options->unlabelled_summary)
		out_printf(line->out, "%*s%s", TIME_WIDTH, "summary", options->separator);
	out_time_field(line, options->separator);
	out_place_fields(line, options->separator, false);
}

static void print_separated_line(const struct stat_line *line)
{
	const struct sheet_style *style = line->style;
	const char *separator = style->options->separator;
	struct outbuf *out = line->out;

	start_separated_line(line);
	out_value(line, 0, false);
	out_text(out, separator);
	out_name(out, line->event->unit ?: "");
	out_text(out, separator);
	out_name(out, line->event->name);
	out_cgroup(line, separator);
	if (style->shows_error)
		out_printf(out, "%s%.2f%%", separator, relative_error(&line->entry->count));
	out_printf(out, "%s%" PRIu64 "%s%.2f", separator, running_time(line->entry), separator,
		   whole_running_percent(line->entry));
	end_separated_line(out, separator, &line->metrics[0]);
	for (size_t i = 1; i < line->metric_count; i++) {
		out_time_field(line, separator);
		out_place_fields(line, separator, false);
		for (int skipped = 0; skipped < labels[style->aggregation].skipped_fields;
		     skipped++)
			out_text(out, separator);
		end_separated_line(out, separator, &line->metrics[i]);
	}
}

/* Empties `text`. */
static void out_json_field(struct outbuf *out, const char *key, struct outbuf *text)
{
	out_printf(out, "\"%s\" : ", key);
	out_json_string(out, text->data, text->size);
	out_text(out, ", ");
	text->size = 0;
}

static void start_json_line(const struct stat_line *line, struct outbuf *text)
{
	const struct sheet_style *style = line->style;
	struct outbuf *out = line->out;

	out_char(out, '{');
	if (style->interval != NO_TIME) {
		out_text(out, "\"interval\" : ");
		out_interval(out, style->interval, 0);
		out_text(out, ", ");
	}
	if (style->aggregation == AGGREGATE_ALL)
		return;
	out_signed(text, start_label(text, label_of(line), line->place, 0, true));
	out_json_field(out, labels[label_of(line)].key, text);
	/* perf 6.1 lacks clusters and caches, so those have the newer name for this. */
	if (labels[style->aggregation].shows_cpu_count)
		out_printf(out, "\"%s\" : %" PRIu32 ", ",
			   style->aggregation >= AGGREGATE_BY_CLUSTER ? "counters"
								      : "aggregate-number",
			   line->cpu_count);
}

/* Parsers of perf's output know its spellings for a metric that is missing. */
static void end_json_line(struct outbuf *out, const struct metric *metric)
{
	const char *unit = metric->unit ?: "(null)";

	if (metric->is_asked_for && !metric->is_known)
		out_text(out, "\"metric-value\" : \"none\"");
	else
		out_printf(out, "\"metric-value\" : %f", metric->value);
	out_printf(out, ", \"metric-unit\" : \"%s\"}\n",
		   !metric->is_known && !strcmp(unit, "GHz") ? "Ghz" : unit);
}

static void print_json_line(const struct stat_line *line)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	struct outbuf *out = line->out;

	start_json_line(line, &text);
	if (entry_is_counted(line->entry))
		out_printf(&text, "%f", value_of(line));
	else
		out_text(&text, why_uncounted(line->entry));
	out_json_field(out, "counter-value", &text);
	out_name(&text, line->event->unit ?: "");
	out_json_field(out, "unit", &text);
	out_name(&text, line->event->name);
	out_json_field(out, "event", &text);
	if (line->style->shows_cgroups) {
		out_name(&text, line->event->cgroup ?: "");
		out_json_field(out, "cgroup", &text);
	}
	if (line->style->shows_error)
		out_printf(out, "\"variance\" : %.2f, ", relative_error(&line->entry->count));
	out_printf(out, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ",
		   running_time(line->entry), whole_running_percent(line->entry));
	end_json_line(out, &line->metrics[0]);
	for (size_t i = 1; i < line->metric_count; i++) {
		start_json_line(line, &text);
		end_json_line(out, &line->metrics[i]);
	}
}

void print_entry(struct outbuf *out, const struct sheet_style *style,
		 const struct counter_sheet *sheet, size_t place, const struct event *event)
{
	bool is_per_core = sheet_sums_per_core(sheet, event);
	bool shows_each_thread = is_per_core && style->options->shows_core_threads;
	size_t source = shows_each_thread ? sheet->first_of_core[place] : place;
	struct stat_line line = { out,
				  style,
				  &sheet->places[place],
				  event,
				  sheet_entry(sheet, source, event),
				  .is_of_core = is_per_core && !shows_each_thread };

	if (!line.entry->cpu_count)
		return;
	/* perf stops at the first CPU that has no count. */
	line.cpu_count = entry_is_counted(line.entry) ? line.entry->cpu_count : 1;
	line.metric_count = sheet_metrics(sheet, source, event, line.metrics);
	if (style->options->json)
		print_json_line(&line);
	else if (style->options->separator)
		print_separated_line(&line);
	else
		print_table_line(&line);
}

void start_place_line(struct outbuf *out, const struct sheet_style *style,
		      const struct counter_place *place, uint32_t cpu_count)
{
	const struct stat_line line = { out, style, place, .cpu_count = cpu_count };
	scoped(outbuf_free) struct outbuf text = { 0 };

	if (style->options->json) {
		start_json_line(&line, &text);
	} else if (style->options->separator) {
		start_separated_line(&line);
	} else {
		out_time_field(&line, " ");
		out_place_fields(&line, " ", true);
	}
}

void start_heading_line(struct outbuf *out, const struct sheet_style *style)
{
	const char *separator = style->options->separator, *key = labels[style->aggregation].key;
	bool has_time = style->interval != NO_TIME;
	size_t start = out->size;

	if (separator) {
		if (has_time)
			out_printf(out, " time%s", separator);
		if (key)
			out_printf(out, "%s%s",
				   style->aggregation == AGGREGATE_BY_THREAD ? "comm-pid" : key,
				   separator);
		if (labels[style->aggregation].shows_cpu_count)
			out_printf(out, "cpus%s", separator);
		return;
	}
	start_place_line(out, style, &(struct counter_place){ .comm = "" }, 0);

	int width = (int)(out->size - start);

	out->size = start;
	if (has_time)
		out_printf(out, "#%*s%s", TIME_WIDTH - 1, "time",
			   labels[style->aggregation].headings);
	out_pad(out, start, -width);
}
