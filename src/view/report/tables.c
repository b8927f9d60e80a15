/* The report for people: comments, then each table with its call graphs. */
#include "view/header_text.h"
#include "view/report/columns.h"
#include "view/report/graph.h"
#include "view/report/reading.h"
#include "view/report/report.h"
#include "view/report/words.h"

struct report {
	struct reading reading;
	struct report_options options; /* with the defaults filled in */
	struct table_options table;
	const struct sink *sink;
	struct outbuf out;
};

static void report_free(struct report *report)
{
	reading_free(&report->reading);
	outbuf_free(&report->out);
}

static bool has_stacks(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_has_stacks(*event))
			return true;
	return false;
}

/* Settles what the options leave open, which depends on the weight and the recording. */
static struct error *plan(struct report *report)
{
	struct reading *reading = &report->reading;
	struct report_options *options = &report->options;
	const struct header *header = reading->session->header;
	bool wants_trees = options->graph.style != GRAPH_NONE;

	if (wants_trees && options->graph.is_asked_for && !has_stacks(header))
		return error_new("-g needs call stacks, and %s has none; record with -g or "
				 "--call-graph dwarf",
				 header->name);
	TRY(reading_choose_keys(
		reading, options->sort,
		sort_keys_default(header, reading->weight, options->children == CHOICE_YES)));

	bool has_frames = sort_keys_have_frames(&reading->keys);
	/* perf shows no children for a pipe, whose events it does not know in time. */
	bool has_usual_children =
		reading->weight->is_per_event ? !header->is_pipe_format : has_frames;
	bool wants_children = options->children == CHOICE_DEFAULT ? has_usual_children
								  : options->children == CHOICE_YES;

	if (!options->graph.has_order)
		options->graph.order = options->children == CHOICE_NO ? ORDER_CALLEE : ORDER_CALLER;
	report->table = (struct table_options){
		.keys = &reading->keys,
		.has_children = wants_children && has_stacks(header),
		.has_trees = wants_trees && has_stacks(header),
		.order = options->graph.order,
		.is_relative = options->is_relative,
		.full_paths = options->full_paths,
	};
	/* A function's row must hold its callees, though they are not what was asked for. */
	if (report->table.has_children && has_frames && !options->is_relative)
		report->table.frame_filter = reading->session->filter;
	return NULL;
}

static struct profile_options kept_for(const struct table_options *table)
{
	bool needs_stacks =
		table->has_trees || (table->has_children && sort_keys_have_frames(table->keys));

	return (struct profile_options){ .dimensions = needs_stacks ? KEEP_STACK : 0,
					 .ignores_frame_filter = table->frame_filter };
}

static void print_preamble(struct report *report)
{
	const struct session *session = report->reading.session;
	const struct report_options *options = &report->options;
	struct outbuf *out = &report->out;

	if (options->shows_header)
		header_describe(session->header, options->shows_full_header, out);
	if (options->omits_comments)
		return;
	if (!options->shows_header)
		out_text(out, "# To display the perf.data header info, please use "
			      "--header/--header-only options.\n#\n");
	print_elided_keys(&report->reading.keys, options->filter, out);
	out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", session->quality.lost);
}

/* "346 ", "4K", "12M" */
static void print_rounded(struct outbuf *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	out_printf(out, "%" PRIu64 "%c", count, *unit);
}

static void print_events(struct outbuf *out, const struct table_options *table)
{
	const struct event *first = table->tallies[0]->event;
	bool is_group = table->tally_count > 1 && !table->is_merged && first->group_size > 1;

	out_printf(out, " of event%s '", table->tally_count > 1 ? "s" : "");
	if (is_group) {
		out_name(out, first->group_name && strcmp(first->group_name, "{anon_group}") != 0
				      ? first->group_name
				      : "anon group");
		out_text(out, " { ");
	}
	for (size_t i = 0; i < table->tally_count; i++) {
		out_text(out, i ? ", " : "");
		out_name(out, table->tallies[i]->event->name);
	}
	out_text(out, is_group ? " }'" : "'");
}

static void print_title(struct report *report, const struct table *table)
{
	const struct tally *first = table->options.tallies[0];
	struct outbuf *out = &report->out;
	struct amount total = { 0 };

	for (size_t i = 0; i < table->column_count; i++)
		amount_add(&total, table->totals[i]);
	out_text(out, "# Samples: ");
	print_rounded(out, total.count);
	if (first->event)
		print_events(out, &table->options);
	else
		out_printf(out, " of weight '%s'", first->weight_name);
	if (report->options.filter->time)
		out_printf(out, " (time slices: %s)", report->options.filter->time);
	if (!strcmp(first->weight_name, DEFAULT_WEIGHT))
		out_text(out, "\n# Event count (approx.): ");
	else
		out_printf(out, "\n# Total %s: ", first->weight_name);
	out_weight(out, total.weight, first->weight->unit);
	if (first->unobserved.count) {
		out_text(out, "\n# With a start or an end that was not recorded: ");
		out_weight(out, first->unobserved.weight, first->weight->unit);
		out_printf(out, " in %" PRIu64, first->unobserved.count);
	}
	out_text(out, "\n#\n");
}

static bool has_graphs(const struct table_options *table)
{
	const struct event *event = table->tallies[0]->event;

	return table->has_trees && (!event || table->is_merged || event_has_stacks(event));
}

static struct error *print_rows(struct report *report, const struct table *table,
				const struct columns *columns, struct graph *graph)
{
	vec_each(row, &table->rows) {
		if (percent_of((*row)->amounts->total.weight, table->totals->weight) <
		    report->options.percent_limit)
			break;
		columns_print_row(columns, *row, &report->out);
		if (graph)
			TRY(graph_print(graph, *row));
		TRY(sink_flush_if_full(report->sink, &report->out));
	}
	out_text(&report->out, "\n\n");
	return NULL;
}

static struct error *print_table(struct report *report, const struct tally *const *tallies,
				 size_t count)
{
	report->table.tallies = tallies;
	report->table.tally_count = count;

	struct table *table = table_new(report->reading.session, &report->table);
	struct columns *columns = columns_new(table, &report->options, report->sink->colour);
	struct graph *graph = NULL;

	if (has_graphs(&report->table))
		graph = graph_new(table, &report->options, report->sink, &report->out);
	if (!report->options.omits_comments) {
		print_title(report, table);
		columns_print_headings(columns, &report->out);
	}

	struct error *error = print_rows(report, table, columns, graph);

	graph_free(graph);
	columns_free(columns);
	table_free(table);
	return error;
}

/* Periods of different events do not add up, but counts do. */
static bool are_all_counts(const struct reading *reading)
{
	vec_each(tally, &reading->tallies)
		if ((*tally)->total.weight != (*tally)->total.count)
			return false;
	return true;
}

static bool has_groups(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->group_size > 1)
			return true;
	return false;
}

/* As in perf, --group makes one group of all the events of a recording that has none. */
static bool share_a_table(const struct report *report, const struct tally *a, const struct tally *b)
{
	if (report->table.is_merged)
		return true;
	if (has_groups(report->reading.session->header))
		return report->options.group != CHOICE_NO && a->event->leader == b->event->leader;
	return report->options.group == CHOICE_YES;
}

static struct error *print_tables(struct report *report)
{
	const struct tally *const *tallies = report->reading.tallies.items;
	size_t count = report->reading.tallies.count;

	report->table.is_merged = report->options.group != CHOICE_YES &&
				  sort_keys_have(&report->reading.keys, KEY_EVENT) &&
				  are_all_counts(&report->reading);
	for (size_t first = 0, end = 0; first < count; first = end) {
		bool is_shown = report->options.shows_empty;

		do
			is_shown |= tallies[end++]->total.count > 0;
		while (end < count && share_a_table(report, tallies[first], tallies[end]));
		if (is_shown)
			TRY(print_table(report, tallies + first, end - first));
	}
	return NULL;
}

struct error *report_tables(struct session *session, const struct report_options *options,
			    const struct sink *sink)
{
	scoped(report_free) struct report report = { .options = *options, .sink = sink };

	TRY(reading_start(&report.reading, session, options));
	TRY(plan(&report));
	TRY(reading_run(&report.reading, options, kept_for(&report.table)));
	print_preamble(&report);
	TRY(print_tables(&report));
	return sink_flush(sink, &report.out);
}
