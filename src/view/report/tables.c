/* The report for people: comments, then each table with its call graphs. */
#include "analysis/calls/call_time.h"
#include "view/header/header_text.h"
#include "view/report/call_summary.h"
#include "view/report/columns.h"
#include "view/report/counts_by_thread.h"
#include "view/report/elision.h"
#include "view/report/graph.h"
#include "view/report/hierarchy.h"
#include "view/report/plan.h"
#include "view/report/report.h"
#include "view/report/title.h"

struct report {
	struct reading reading;
	struct report_options options;
	struct table_options table;
	section_list sections;
	struct call_summary calls;
	struct consumer *thread_counts; /* or NULL */
	const struct sink *sink;
	struct outbuf out;
};

static void report_free(struct report *report)
{
	call_summary_free(&report->calls);
	consumer_free(report->thread_counts);
	reading_free(&report->reading);
	vec_free(&report->sections);
	outbuf_free(&report->out);
}

static struct profile_options kept_for(const struct table_options *table)
{
	bool needs_stacks =
		table->has_trees || (table->has_children && sort_keys_have_frames(table->keys));

	return (struct profile_options){ .dimensions = needs_stacks ? KEEP_STACK : 0,
					 .ignores_frame_filter = table->filters_rows,
					 .states_idle_time = true };
}

static void print_preamble(struct report *report)
{
	const struct session *session = report->reading.session;
	const struct report_options *options = &report->options;
	struct outbuf *out = &report->out;

	if (options->shows_header)
		header_describe(session->header, options->shows_full_header, out);
	if (options->omits_comments || options->is_live)
		return;
	if (!options->shows_header)
		out_text(out, "# To display the perf.data header info, please use "
			      "--header/--header-only options.\n#\n");
	print_elided_keys(&report->reading.keys, options->filter, out);
	out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", session->quality.lost);
	call_summary_print(&report->calls, out);
}

static void print_title(struct report *report, const struct row_table *table)
{
	out_text(&report->out, "# ");
	out_title(&report->out, table, report->options.filter, false);
	out_text(&report->out, "\n#\n");
}

static struct error *print_rows(struct report *report, const struct row_table *table,
				const struct report_columns *columns, struct graph *graph)
{
	size_t printed = 0;

	if (!report->options.omits_comments)
		columns_print_headings(columns, &report->out);
	vec_each(row, &table->rows) {
		if (!plan_shows_row(table, *row, &report->options))
			continue;
		if (printed++ >= (report->options.most_rows ?: SIZE_MAX))
			break;
		columns_print_row(columns, *row, &report->out);
		if (graph)
			TRY(graph_print(graph, *row));
		TRY(sink_flush_if_full(report->sink, &report->out));
	}
	return NULL;
}

static struct error *print_table(struct report *report, const struct section *section)
{
	struct table_options options = plan_section(report->table, section);
	struct row_table *table = table_new(report->reading.session, &options);
	struct report_columns *columns = columns_new(table, &report->options, report->sink->colour);
	struct graph *graph = NULL;

	if (plan_has_graphs(&options))
		graph = graph_new(table, &report->options, report->sink, &report->out);
	if (!report->options.omits_comments)
		print_title(report, table);

	struct error *error = report->options.is_hierarchy
				      ? hierarchy_print(columns, &report->options, graph,
							report->sink, &report->out)
				      : print_rows(report, table, columns, graph);

	out_text(&report->out, "\n\n");
	graph_free(graph);
	columns_free(columns);
	table_free(table);
	return error;
}

struct error *report_tables(struct session *session, const struct report_options *options,
			    const struct sink *sink)
{
	const struct sink cells = sink_of_cells(*sink, options->separator);
	scoped(report_free) struct report report = { .options = *options, .sink = &cells };

	TRY(reading_start(&report.reading, session, options));
	TRY(plan_keys(&report.reading, options));
	report.table = plan_table(&report.reading, options);
	if (!plan_needs_names(&report.table, options))
		binaries_avoid_servers(session->binaries);
	if (report.reading.weight == &call_time)
		call_summary_open(&report.calls, session);
	if (options->shows_thread_counts)
		report.thread_counts = counts_by_thread_open(session);
	report.reading.companions[0] = report.calls.consumer;
	report.reading.companions[1] = report.thread_counts;
	TRY(reading_run(&report.reading, options, kept_for(&report.table)));
	print_preamble(&report);
	report.sections = plan_sections(&report.reading, options);
	vec_each(section, &report.sections)
		TRY(print_table(&report, section));
	if (report.thread_counts)
		counts_by_thread_print(report.thread_counts, options->has_raw_thread_counts,
				       &report.out);
	/* Rows are filtered only now. */
	filter_tell_misses(session->filter, session->reporter);
	return sink_flush(&cells, &report.out);
}
