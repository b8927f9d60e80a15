/* dwell top */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/cgroups.h"
#include "capture/event_spread.h"
#include "capture/refusal.h"
#include "cli/annotation_options.h"
#include "cli/command_arguments.h"
#include "cli/config_defaults.h"
#include "cli/control.h"
#include "cli/idle_option.h"
#include "cli/live.h"
#include "cli/rate_options.h"
#include "cli/record_series.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "view/browser/code_browser.h"
#include "view/browser/live_browser.h"
#include "view/browser/screen.h"
#include "view/top/text.h"
#include "view/top/weight_events.h"

#define SHORTEST_DELAY 0.05
#define LONGEST_DELAY 86400.0

enum {
	DEFAULT_DELAY = 2,
	DEFAULT_TEXT_ROWS = 20,
};

struct top_settings {
	struct feed_options feed;
	struct input_options input;
	struct report_options report;
	struct annotate_options annotate;
	double delay;
	bool tui, stdio, children, no_children;
	char own_user[sizeof("4294967295")];
};

/* A mode of recording and perhaps its number; the rest says how graphs are shown. */
static struct error *set_call_graph(void *target, const char *value)
{
	struct top_settings *settings = target;
	const char *rest = strchrnul(value, ',');

	if (*rest && isdigit((unsigned char)rest[1]))
		rest = strchrnul(rest + 1, ',');

	autofree char *mode = xstrndup(value, (size_t)(rest - value));

	TRY(option_set_call_graph(&settings->feed.record.call_graph, mode));
	return *rest ? graph_options_parse(rest, &settings->report.graph) : NULL;
}

static struct error *parse(struct top_settings *settings, struct arguments *arguments)
{
	scoped(outbuf_free) struct outbuf weights = { 0 };
	struct record_options *record = &settings->feed.record;
	struct report_options *report = &settings->report;
	struct pipeline_options *pipeline = &settings->input.pipeline;
	bool as_one_group = false;
	/* clang-format off */
	const struct option options[] = {
		OPTION_HEADING("What to watch"),
		RECORDED_TARGET_OPTIONS(&record->target),
		CGROUP_OPTION(&record->events),
		OPTION_HEADING("Events (default: cycles, or else cpu-clock; and what the weight needs)"),
		EVENT_OPTIONS(&record->events),
		GROUP_OPTION(&as_one_group),
		RATE_OPTIONS(record),
		OPTION_CALL(0, "call-graph", VALUE_REQUIRED, "MODE", set_call_graph, settings,
			    "record stacks: fp[,FRAMES], unwind[,BYTES] or dwarf[,BYTES];\n"
			    "then any words of 'report -g', as in dwarf,fractal,callee"),
		CALL_GRAPH_OPTIONS(record),
		OPTION_FLAG('K', "hide_kernel_symbols", &record->all_user, "sample only user code"),
		OPTION_FLAG('U', "hide_user_symbols", &record->all_kernel, "sample only the kernel"),
		RING_OPTION(record),
		RECORDER_OPTIONS(record),
		OPTION_TUNING(0, "overwrite", VALUE_NONE),
		OPTION_FLAG('N', "no-buildid-cache", &record->no_cache,
			    "keep no binaries in the build-id cache"),
		OPTION_HEADING("Time"),
		OPTION_DOUBLE('d', "delay", "SECONDS", &settings->delay,
			      "between refreshes (default: 2)"),
		OPTION_FLAG('z', "zero", &settings->feed.zeroes,
			    "show only what happened since the last refresh"),
		OPTION_CALL(0, "keep-last", VALUE_REQUIRED, "LIMIT", option_keep_last, &record->series,
			    "hold this much, such as 10s or 256M (default: 12 refreshes, 64M)"),
		OPTION_HEADING("What to show"),
		OPTION_FLAG(0, "tui", &settings->tui, "a browser (default on a terminal)"),
		OPTION_FLAG(0, "stdio", &settings->stdio, "a table at each refresh, as text"),
		OPTION_STRING(0, "weight", "WEIGHT", &report->weight, describe_weights(&weights)),
		OPTION_STRING('s', "sort", "KEYS", &report->sort,
			      "what makes a row, as in 'dwell report' (default: dso,sym)"),
		OPTION_UNSIGNED('E', "entries", "N", &report->most_rows,
				"only the first N rows (default: all, or 20 as text)"),
		OPTION_UNSIGNED('f', "count-filter", "N", &report->least_count,
				"leave out rows with fewer samples than this"),
		TABLE_OPTIONS(report, 0),
		OPTION_FLAG('n', "show-nr-samples", &report->shows_counts, "the number of samples"),
		OPTION_FLAG(0, "show-total-period", &report->shows_periods, "the sum of weights"),
		OPTION_FLAG(0, "children", &settings->children,
			    "count a stack for each of its callers too (default)"),
		OPTION_FLAG(0, "no-children", &settings->no_children, "count it for its leaf alone"),
		OPTION_DOUBLE(0, "percent-limit", "PERCENT", &report->percent_limit,
			      "leave out rows under this share"),
		OPTION_CALL(0, "percentage", VALUE_REQUIRED, "BASE", option_set_percentage,
			    &report->is_relative, "absolute (default), or relative to what the filters leave"),
		STACK_OPTIONS(&settings->input),
		IDLE_OPTIONS(&settings->input),
		OPTION_HEADING("Filters (a LIST is comma-separated, or file://PATH with one a line)"),
		OPTION_STRING(0, "comms", "LIST", &pipeline->filter.comms, "thread names"),
		OPTION_STRING(0, "dsos", "LIST", &pipeline->filter.dsos, "binaries"),
		OPTION_STRING(0, "symbols", "LIST", &pipeline->filter.symbols, "functions"),
		NOISE_OPTIONS(&settings->input),
		OPTION_HEADING("Annotation, in the browser"),
		ANNOTATION_OPTIONS(&settings->annotate),
		OPTION_HEADING("Names"),
		OPTION_STRING('k', "vmlinux", "FILE", &pipeline->symbols.vmlinux,
			      "take kernel symbols and code from this kernel image"),
		OPTION_STRING(0, "kallsyms", "FILE", &pipeline->symbols.kallsyms,
			      "take kernel symbols from this copy of /proc/kallsyms"),
		OPTION_FLAG(0, "ignore-vmlinux", &pipeline->symbols.ignores_vmlinux,
			    "use no kernel image, even if there is one"),
		OPTION_CALL(0, "demangle-kernel", VALUE_NONE, NULL, input_keep_default, NULL,
			    "demangle the kernel's names too, as is the default"),
		OPTION_TUNING(0, "addr2line", VALUE_REQUIRED),
		OPTION_FLAG(0, "no-demangle", &pipeline->symbols.keep_mangled,
			    "leave C++ and Rust names mangled"),
		OPTION_FLAG(0, "force", &pipeline->input.force,
			    "read perf maps and jitdumps that belong to another user"),
		OPTION_END,
	};
	/* clang-format on */

	TRY(options_parse("top [OPTIONS] [--] [COMMAND...]", options, OPERANDS_END_OPTIONS,
			  arguments));
	if (as_one_group)
		events_group_all(&record->events);
	events_share_cgroup(&record->events);
	return NULL;
}

static struct error *check(const struct top_settings *settings)
{
	const struct record_options *record = &settings->feed.record;

	if (!(settings->delay >= SHORTEST_DELAY && settings->delay <= LONGEST_DELAY))
		return error_new("-d takes from %g to %g seconds", SHORTEST_DELAY, LONGEST_DELAY);
	if (record->all_user && record->all_kernel)
		return error_new("-K and -U together would leave nothing");
	if (settings->tui && settings->stdio)
		return error_new("give only one of --tui and --stdio");
	if (settings->report.is_hierarchy && (settings->tui || settings->children))
		return error_new("--hierarchy does not go with --tui or --children");
	if (settings->children && settings->no_children)
		return error_new("give only one of --children and --no-children");
	if (settings->annotate.by_hits)
		return error_new("the browser shows shares by weight; for a --percent-type of "
				 "hits, add --weight samples instead");
	TRY(annotation_options_check(&settings->annotate));
	TRY(check_rate(record));
	return filter_options_check(&settings->input.pipeline.filter);
}

/* Without --tui, whatever stands in the browser's way just leaves it as text. */
static struct error *choose_view(struct top_settings *settings)
{
	struct report_options *report = &settings->report;
	bool is_text = settings->stdio || report->is_hierarchy;
	struct error *obstacle = is_text ? NULL : screen_check();

	if (obstacle && settings->tui)
		return error_wrap(obstacle, "--tui");
	settings->feed.is_for_screen = !is_text && !obstacle;
	error_free(obstacle);
	if (!settings->feed.is_for_screen)
		report->most_rows = report->most_rows ?: DEFAULT_TEXT_ROWS;
	if (settings->children || settings->no_children)
		report->children = settings->children ? CHOICE_YES : CHOICE_NO;
	return NULL;
}

/* The whole system is the default for those who may watch it. */
static void choose_target(struct top_settings *settings)
{
	struct target_options *target = &settings->feed.record.target;

	if (settings->feed.record.workload[0] || target->pids || target->tids || target->user ||
	    target->cpus || target->all_cpus || may_watch_cpus())
		return;
	snprintf(settings->own_user, sizeof(settings->own_user), "%u", getuid());
	target->user = settings->own_user;
	report_warning(terminal_reporter(),
		       "only your own processes are watched; the whole system needs %s",
		       refusal_capability());
}

static struct error *watch(struct top_settings *settings, int *status)
{
	struct feed *feed;
	struct error *error = feed_start(&settings->feed, &feed);

	if (!error && settings->feed.is_for_screen)
		error = browse_live(feed, &settings->report, terminal_output()->colour);
	else if (!error)
		error = top_print(feed, &settings->report, terminal_output(), terminal_reporter());
	return error_first(feed_finish(feed, status), error);
}

static void settings_free(struct top_settings *settings)
{
	events_free(&settings->feed.record.events);
}

static struct error *run(struct invocation *invocation)
{
	scoped(settings_free) struct top_settings settings = {
		.report = { DEFAULT_WEIGHT, .filter = &settings.input.pipeline.filter,
			    .graph.threshold = DEFAULT_GRAPH_THRESHOLD, .is_live = true },
		.delay = DEFAULT_DELAY,
	};
	struct record_options *record = &settings.feed.record;

	TRY(config_apply_to_graphs(&settings.report.graph));
	TRY(parse(&settings, &invocation->arguments));
	TRY(check(&settings));
	TRY(choose_view(&settings));
	code_display_start(&settings.annotate);

	autofree char **command_line = command_line_to_store(invocation);

	record->workload = invocation->arguments.words;
	record->command_line = command_line;
	record->reporter = settings.feed.reporter = terminal_reporter();
	settings.feed.pipeline = settings.input.pipeline;
	settings.feed.period = (uint64_t)(settings.delay * NS_PER_SECOND);
	choose_target(&settings);
	TRY(top_record_weight(settings.report.weight, record, &settings.feed.weighs_samples));
	return watch(&settings, &invocation->status);
}

static const struct command top = { "top", "show where the time goes, as it happens", run };
REGISTER(dwell_commands, top);
