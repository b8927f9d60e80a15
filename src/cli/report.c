/* dwell report */
#include "view/report/report.h"

#include "cli/browser_choice.h"
#include "cli/command.h"
#include "cli/command_arguments.h"
#include "cli/config_defaults.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/report_modes.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "model/time_ranges.h"
#include "view/browser/browser.h"
#include "view/header/header_text.h"
#include "view/page/page.h"

struct report_settings {
	struct input_options input;
	struct report_options report;
	struct report_modes modes;
	bool keeps_arguments, keeps_source;
	enum yes_no_default colour;
	const char *page;
	bool tui, stdio, folded, stats, header_only, groups_by_function;
};

static struct error *name_as_perf(void *symbols, const char *value)
{
	name_code_as_perf(symbols, ALIAS_LISTED_FIRST);
	return NULL;
}

/* perf's command line on perf's file prints perf's table, which scripts may compare. */
static void keep_perfs_rows(struct symbol_options *symbols, const struct header *header)
{
	if (symbols->aliases == ALIAS_PUBLIC && !header_is_dwells(header) &&
	    !header_has_stack_dumps(header))
		name_code_as_perf(symbols, ALIAS_STRONGEST_OR_FOLDED);
}

static struct error *set_graph(void *target, const char *value)
{
	return graph_options_parse(value ? value : "", target);
}

static struct error *set_inverted(void *target, const char *value)
{
	return graph_options_parse("caller", target);
}

/* As in perf, it is the call graphs' threshold too. */
static struct error *set_percent_limit(void *target, const char *value)
{
	struct report_options *options = target;

	TRY(option_set_double(&options->percent_limit, value));
	options->graph.threshold = options->percent_limit;
	options->graph.has_threshold = true;
	return NULL;
}

/* As in perf, a plain number is of nanoseconds. */
static struct error *set_time_quantum(void *target, const char *value)
{
	autofree char *text =
		xasprintf("%s%s", value, value[strspn(value, "0123456789")] ? "" : "ns");

	if (!length_parse(text, target) || !*(uint64_t *)target)
		return error_new("'%s' is not a length of time, such as 10ms", value);
	return NULL;
}

static struct error *set_pretty(void *target, const char *value)
{
	*(bool *)target = !strcmp(value, "raw");
	if (!*(bool *)target && strcmp(value, "normal") != 0)
		return error_new("'%s' is neither normal nor raw", value);
	return NULL;
}

/* It is also the opposite of --no-source, as in perf. */
static struct error *set_source(void *target, const char *value)
{
	struct report_settings *settings = target;

	settings->keeps_source = true;
	settings->modes.annotate.model.omits_source = false;
	return NULL;
}

static struct error *parse(struct report_settings *settings, struct arguments *arguments)
{
	scoped(outbuf_free) struct outbuf weights = { 0 };
	struct report_options *report = &settings->report;
	const struct option options[] = {
		OPTION_HEADING("What to print"),
		OPTION_FLAG(0, "tui", &settings->tui, "a browser (default on a terminal)"),
		OPTION_FLAG(0, "stdio", &settings->stdio, "tables and call graphs, as text"),
		OPTION_CALL(0, "html", VALUE_REQUIRED, "FILE", option_set_page, &settings->page,
			    "one page, with a flame graph, trees and a timeline"),
		ARGUMENTS_OPTION(&settings->keeps_arguments, "on the page, "),
		OPTION_CALL(0, "source", VALUE_NONE, NULL, set_source, settings,
			    "on the page, the text of the source, and more functions' code"),
		OPTION_FLAG(0, "folded", &settings->folded,
			    "a line for each stack, for flame graphs"),
		OPTION_FLAG(0, "stats", &settings->stats,
			    "how many records of each type there are"),
		OPTION_FLAG(0, "header-only", &settings->header_only,
			    "what the recording says about itself"),
		OPTION_FLAG(0, "header", &report->shows_header, "that, and then the tables"),
		OPTION_FLAG('I', "show-info", &report->shows_full_header,
			    "the same, with the machine's topology"),
		OPTION_FLAG('T', "threads", &report->shows_thread_counts,
			    "after the tables, each thread's counts from 'record -s'"),
		OPTION_CALL(0, "pretty", VALUE_REQUIRED, "STYLE", set_pretty,
			    &report->has_raw_thread_counts,
			    "for -T: normal (default), or raw for a line a count"),
		OPTION_HEADING("Rows"),
		ROW_OPTIONS(report, &weights),
		OPTION_CALL(0, "children", VALUE_NONE, NULL, option_set_yes, &report->children,
			    "count a stack for each of its callers too (default)"),
		OPTION_CALL(0, "no-children", VALUE_NONE, NULL, option_set_no, &report->children,
			    "count it for its leaf alone"),
		OPTION_CALL(0, "percent-limit", VALUE_REQUIRED, "PERCENT", set_percent_limit,
			    report, "leave out rows and calls under this share"),
		OPTION_CALL(0, "group", VALUE_NONE, NULL, option_set_yes, &report->group,
			    "show events side by side, even if they were no group"),
		OPTION_CALL(0, "no-group", VALUE_NONE, NULL, option_set_no, &report->group,
			    "give each event of a group its own table"),
		OPTION_FLAG(0, "no-skip-empty", &report->shows_empty,
			    "show events that have no samples"),
		OPTION_FLAG(0, "latency", &report->prefers_latency,
			    "order by share of elapsed time; needs 'record --latency'"),
		OPTION_STRING(0, "parallelism", "LIST", &report->refinement.parallelism,
			      "only samples with so many threads running, such as 1-2"),
		OPTION_STRING('p', "parent", "REGEX", &report->refinement.parent,
			      "add the key parent: the innermost caller that matches"),
		OPTION_FLAG('x', "exclude-other", &report->refinement.excludes_others,
			    "leave out stacks that have no such parent"),
		OPTION_CALL(0, "perf-symbols", VALUE_NONE, NULL, name_as_perf,
			    &settings->input.pipeline.symbols,
			    "as in perf: a row for each nameless address, and __poll for poll"),
		OPTION_FLAG(0, "by-function", &settings->groups_by_function,
			    "the opposite, in the table of a recording that perf made"),
		OPTION_FLAG('U', "hide-unresolved", &report->refinement.hides_nameless,
			    "leave out code that has no name"),
		OPTION_FLAG(0, "fold-interpreter", &report->refinement.folds_interpreter,
			    "leave out the frames of CPython, Node.js and the JVM"),
		OPTION_STRING(0, "symbol-filter", "TEXT", &report->refinement.symbol_part,
			      "only functions with this in their name"),
		OPTION_STRING(0, "socket-filter", "LIST", &report->refinement.sockets,
			      "only samples on these processor sockets"),
		OPTION_CALL(0, "time-quantum", VALUE_REQUIRED, "TIME", set_time_quantum,
			    &report->time_quantum, "the slices of the key time (default: 100ms)"),
		OPTION_FLAG(0, "ns", &report->shows_nanoseconds,
			    "show their times to the nanosecond"),
		OPTION_HEADING("Columns"),
		TABLE_OPTIONS(report, 'F'),
		OPTION_FLAG(0, "show-cpu-utilization", &report->shows_cpu_modes,
			    "the shares in the kernel and in user code"),
		OPTION_FLAG(0, "showcpuutilization", &report->shows_cpu_modes, "the same"),
		OPTION_FLAG('n', "show-nr-samples", &report->shows_counts, "the number of samples"),
		OPTION_FLAG(0, "show-total-period", &report->shows_periods, "the sum of weights"),
		COLUMN_OPTIONS(report),
		OPTION_CALL(0, "stdio-color", VALUE_OPTIONAL, "WHEN", option_set_colour,
			    &settings->colour, "always, never or auto (default)"),
		OPTION_HEADING("Call graphs"),
		OPTION_CALL('g', "call-graph", VALUE_OPTIONAL, "WORDS", set_graph, &report->graph,
			    "any of: graph, fractal, flat, folded or none;\n"
			    "THRESHOLD[,PRINT_LIMIT]; caller or callee;\n"
			    "function or address; percent, period or count\n"
			    "(default: graph,0.5,caller,function,percent)"),
		OPTION_CALL('G', "inverted", VALUE_NONE, NULL, set_inverted, &report->graph,
			    "the same as -g caller"),
		STACK_OPTIONS(&settings->input),
		REPORT_MODE_OPTIONS(&settings->modes, &settings->input),
		FILTER_OPTIONS(&settings->input),
		IDLE_OPTIONS(&settings->input),
		INPUT_OPTIONS(&settings->input),
		MODULES_OPTION,
		OPTION_TUNING(0, "addr2line-style", VALUE_REQUIRED),
		OPTION_STRING('k', NULL, "FILE", &settings->input.pipeline.symbols.vmlinux,
			      "the same as --vmlinux"),
		OPTION_END,
	};

	return options_parse("report [OPTIONS]", options, OPERANDS_NONE, arguments);
}

enum output {
	OUTPUT_HEADER = 1 << 0,
	OUTPUT_STATS = 1 << 1,
	OUTPUT_FOLDED = 1 << 2,
	OUTPUT_PAGE = 1 << 3,
};

/* Tables take every option. The other outputs refuse those that would change nothing. */
static struct error *check_uses(const struct report_options *report, enum output output,
				const char *output_name)
{
	const struct {
		const char *name;
		bool is_given;
		unsigned outputs;
	} uses[] = {
		{ "--call-graph", report->graph.is_asked_for },
		{ "--children or --no-children", report->children != CHOICE_DEFAULT },
		{ "--group or --no-group", report->group != CHOICE_DEFAULT },
		{ "--percent-limit", report->percent_limit > 0 },
		{ "--percentage", report->is_relative },
		{ "--field-separator", report->separator },
		{ "--show-nr-samples", report->shows_counts },
		{ "--show-total-period", report->shows_periods },
		{ "--fields", report->fields },
		{ "--hierarchy", report->is_hierarchy },
		{ "--column-widths", report->widths },
		{ "--group-sort-idx", report->leading_event },
		{ "--show-cpu-utilization", report->shows_cpu_modes },
		{ "--latency", report->prefers_latency },
		{ "--threads", report->shows_thread_counts },
		{ "--raw-trace", report->is_raw_trace, OUTPUT_FOLDED },
		{ "--time-quantum or --ns", report->time_quantum || report->shows_nanoseconds,
		  OUTPUT_FOLDED },
		{ "-p, -x, -U, --ignore-callees, --symbol-filter, --socket-filter or --parallelism",
		  refinement_is_asked_for(&report->refinement), OUTPUT_FOLDED },
		{ "--header or --show-info", report->shows_header, OUTPUT_HEADER | OUTPUT_STATS },
		{ "--no-skip-empty", report->shows_empty, OUTPUT_STATS },
		{ "--weight", report->weight, OUTPUT_FOLDED | OUTPUT_PAGE },
		{ "--sort", report->sort, OUTPUT_FOLDED },
		{ "--event", report->event, OUTPUT_FOLDED | OUTPUT_PAGE },
		{ "a filter", filter_options_any(report->filter), OUTPUT_FOLDED | OUTPUT_PAGE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].is_given && !(uses[i].outputs & output))
			return error_new("%s does not go with %s", output_name, uses[i].name);
	return NULL;
}

static struct error *check(const struct report_settings *settings)
{
	if (settings->folded + settings->stats + settings->header_only + !!settings->page > 1)
		return error_new("give only one of --html, --folded, --stats and --header-only");
	if (report_modes_text(&settings->modes) &&
	    (settings->folded || settings->stats || settings->header_only || settings->page))
		return error_new("%s does not go with --html, --folded, --stats or --header-only",
				 report_modes_text(&settings->modes));
	if ((settings->stats || settings->header_only) && settings->input.pipeline.idle)
		return error_new("--hide-idle and --show-idle go only with a weight");
	if (settings->report.is_hierarchy && settings->report.children == CHOICE_YES)
		return error_new("--hierarchy does not go with --children, whose rows overlap");
	if (settings->page &&
	    (settings->stdio || settings->colour != CHOICE_DEFAULT || settings->report.full_paths))
		return error_new(
			"--html does not go with --stdio, --stdio-color or --full-source-path");
	if (settings->page)
		return check_uses(&settings->report, OUTPUT_PAGE, "--html");
	if (settings->header_only)
		return check_uses(&settings->report, OUTPUT_HEADER, "--header-only");
	if (settings->stats)
		return check_uses(&settings->report, OUTPUT_STATS, "--stats");
	return settings->folded ? check_uses(&settings->report, OUTPUT_FOLDED, "--folded") : NULL;
}

/* The first option that only text can honour, or NULL. */
static const char *text_option(const struct report_settings *settings)
{
	const struct report_options *report = &settings->report;
	const struct {
		const char *name;
		bool is_given;
	} options[] = {
		{ "--stdio", settings->stdio },
		{ "--html", settings->page },
		{ "--folded", settings->folded },
		{ "--stats", settings->stats },
		{ "--header-only", settings->header_only },
		{ "--header or --show-info", report->shows_header },
		{ "--field-separator", report->separator },
		{ "--stdio-color", settings->colour != CHOICE_DEFAULT },
		{ "--hierarchy", report->is_hierarchy },
		{ "--threads", report->shows_thread_counts },
		{ "-g flat", report->graph.style == GRAPH_FLAT },
		{ "-g folded", report->graph.style == GRAPH_FOLDED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].is_given)
			return options[i].name;
	return report_modes_text(&settings->modes);
}

static struct error *run_browser(struct report_settings *settings)
{
	scoped(notices_free) struct notices notices;
	scoped(close_session) struct session *session = NULL;

	TRY(browser_open_input(&settings->input, &notices, &session));
	return browse(session, &settings->report, &notices, terminal_output()->colour);
}

static struct error *print_header(const struct session *session, bool full, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	header_describe(session->header, full, &out);
	return sink_flush(sink, &out);
}

static struct error *write_page(const struct report_settings *settings, struct session *session)
{
	struct annotation_options code = settings->modes.annotate.model;

	/* A page is for passing on, so it has the places of lines but their text only on request.
	 */
	code.omits_text = !settings->keeps_source || code.omits_source;
	code.omits_source = false;
	if (!settings->keeps_arguments)
		hide_command_arguments(session);
	return page_of_profile(session, &settings->report, &code, settings->page);
}

static struct error *run(struct invocation *invocation)
{
	struct report_settings settings = { .report.graph.threshold = DEFAULT_GRAPH_THRESHOLD };
	struct report_options *report = &settings.report;
	scoped(close_session) struct session *session = NULL;

	TRY(config_apply_to_graphs(&report->graph));
	TRY(parse(&settings, &invocation->arguments));
	report->filter = &settings.input.pipeline.filter;
	report->omits_comments = settings.input.quiet;
	report->shows_header |= report->shows_full_header;
	TRY(report_modes_settle(&settings.modes, report));
	TRY(check(&settings));
	TRY(browser_choose(text_option(&settings), &settings.tui));
	if (settings.tui)
		return run_browser(&settings);
	if (!settings.groups_by_function && !settings.page && !settings.folded && !report->weight)
		settings.input.pipeline.adjust_symbols = keep_perfs_rows;
	TRY(input_open(&settings.input, &session));
	if (settings.page)
		return write_page(&settings, session);

	struct sink sink = *terminal_paged_output();

	if (settings.colour != CHOICE_DEFAULT)
		sink.colour = settings.colour == CHOICE_YES;
	if (settings.header_only)
		return print_header(session, report->shows_full_header, &sink);
	if (report_modes_text(&settings.modes))
		return report_modes_print(&settings.modes, session, report, &sink);
	if (settings.stats)
		return report_stats(session, report, &sink);
	return (settings.folded ? report_folded : report_tables)(session, report, &sink);
}

static const struct command report_command = {
	.name = "report",
	.summary = "show where the samples, the time or the bytes went",
	.run = run,
};
REGISTER(dwell_commands, report_command);
