/* dwell stat, stat record and stat report */
#include "cli/stat.h"

#include <fnmatch.h>
#include <unistd.h>

#include "capture/cgroups.h"
#include "cli/control.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/report_options.h"
#include "cli/terminal.h"
#include "view/page/page.h"

#define DEFINE_AGGREGATION(name, chosen)                                                           \
	static struct error *name(void *target, const char *value)                                 \
	{                                                                                          \
		*(enum aggregation *)target = chosen;                                              \
		return NULL;                                                                       \
	}
DEFINE_AGGREGATION(sum_all, AGGREGATE_ALL)
DEFINE_AGGREGATION(sum_by_cpu, AGGREGATE_BY_CPU)
DEFINE_AGGREGATION(sum_by_core, AGGREGATE_BY_CORE)
DEFINE_AGGREGATION(sum_by_die, AGGREGATE_BY_DIE)
DEFINE_AGGREGATION(sum_by_socket, AGGREGATE_BY_SOCKET)
DEFINE_AGGREGATION(sum_by_node, AGGREGATE_BY_NODE)
DEFINE_AGGREGATION(sum_by_thread, AGGREGATE_BY_THREAD)
DEFINE_AGGREGATION(sum_by_cluster, AGGREGATE_BY_CLUSTER)

static struct error *sum_by_cache(void *target, const char *value)
{
	if (value && fnmatch("[Ll][1-4]", value, 0))
		return error_new("a level is L1, L2, L3 or L4, not '%s'", value);
	*(enum aggregation *)target =
		value ? AGGREGATE_BY_L1 + (value[1] - '1') : AGGREGATE_BY_LAST_CACHE;
	return NULL;
}

static struct error *add_metrics(void *target, const char *value)
{
	out_printf(target, "%s,", value);
	return NULL;
}

static struct error *keep_counts(void *target, const char *value)
{
	struct stat_request *request = target;

	request->view.metrics_only = false;
	request->keeps_counts = true;
	return NULL;
}

static struct error *set_separator(void *target, const char *value)
{
	*(const char **)target = strcmp(value, "\\t") != 0 ? value : "\t";
	return NULL;
}

/* clang-format off */
#define AGGREGATION_OPTION(letter, name, set, request, help) \
	OPTION_CALL(letter, name, VALUE_NONE, NULL, set, &(request)->view.aggregation, help)

#define DISPLAY_OPTIONS(request) \
	OPTION_HEADING("What to sum"), \
	AGGREGATION_OPTION('A', "no-aggr", sum_by_cpu, request, "show each CPU"), \
	AGGREGATION_OPTION(0, "per-core", sum_by_core, request, "show each core"), \
	AGGREGATION_OPTION(0, "per-cluster", sum_by_cluster, request, "show each cluster of cores"), \
	OPTION_CALL(0, "per-cache", VALUE_ATTACHED, "LEVEL", sum_by_cache, \
		    &(request)->view.aggregation, "show each cache of L1 to L4 (default: the last)"), \
	AGGREGATION_OPTION(0, "per-die", sum_by_die, request, "show each die"), \
	AGGREGATION_OPTION(0, "per-socket", sum_by_socket, request, "show each socket"), \
	AGGREGATION_OPTION(0, "per-node", sum_by_node, request, "show each NUMA node"), \
	AGGREGATION_OPTION(0, "per-thread", sum_by_thread, request, "show each thread"), \
	AGGREGATION_OPTION(0, "aggr", sum_all, request, "show one sum for each event"), \
	OPTION_FLAG(0, "percore-show-thread", &(request)->view.shows_core_threads, \
		    "with -A, show the sum of a percore event at each CPU of its core"), \
	OPTION_HEADING("Output (to standard error)"), \
	OPTION_FLAG(0, "metric-only", &(request)->view.metrics_only, \
		    "print a column for each metric, and no counts"), \
	OPTION_CALL(0, "no-metric-only", VALUE_NONE, NULL, keep_counts, request, \
		    "print the counts, even with --topdown"), \
	OPTION_CALL('x', "field-separator", VALUE_REQUIRED, "TEXT", set_separator, \
		    &(request)->view.separator, "print values with this between them"), \
	OPTION_FLAG('j', "json-output", &(request)->view.json, "print a JSON object a line"), \
	OPTION_FLAG(0, "json", &(request)->view.json, "the same"), \
	OPTION_FLAG('B', "big-num", &(request)->separators, \
		    "group digits as the locale does (the default)"), \
	OPTION_FLAG(0, "summary", &(request)->view.summary, "follow intervals with the totals"), \
	OPTION_FLAG(0, "no-csv-summary", &(request)->view.unlabelled_summary, \
		    "with -x, do not start those lines with 'summary'"), \
	OPTION_FLAG(0, "interval-clear", &(request)->view.clears_screen, \
		    "clear the screen for each interval"), \
	OPTION_STRING('o', "output", "FILE", &(request)->output, \
		      "print to FILE; for 'stat record', the recording\n" \
		      "(default: standard output if it is a pipe, or perf.data)"), \
	OPTION_FLAG(0, "append", &(request)->appends, "add to that text file"), \
	OPTION_UNSIGNED(0, "log-fd", "N", &(request)->log_fd, "print to this descriptor")

#define PAGE_OPTION(request) \
	OPTION_CALL(0, "html", VALUE_REQUIRED, "FILE", option_set_page, &(request)->page, \
		    "for 'stat report', write a page with plots instead")
/* clang-format on */

static struct error *parse(struct stat_request *request, struct arguments *arguments)
{
	struct counting_options *counting = &request->counting;
	const struct option options[] = {
		OPTION_HEADING("What to watch"),
		TARGET_OPTIONS(&counting->target),
		OPTION_FLAG('i', "no-inherit", &counting->target.no_inherit,
			    "leave out the threads and processes that start later"),
		CGROUP_OPTION(&counting->events),
		OPTION_STRING(0, "for-each-cgroup", "LIST", &request->each_cgroup,
			      "with -a, count every event in each of these cgroups,\n"
			      "which may be regular expressions"),

		OPTION_HEADING("Events (default: a clock, switches, faults, cycles and branches)"),
		EVENT_OPTIONS(&counting->events),
		OPTION_COUNT('d', "detailed", &request->detail,
			     "add cache events; up to three times"),
		OPTION_FLAG(0, "all-user", &request->all_user, "count only in user code"),
		OPTION_FLAG(0, "all-kernel", &request->all_kernel, "count only in the kernel"),
		OPTION_FLAG(0, "no-scale", &request->unscaled, "do not make up for multiplexing"),
		OPTION_FLAG('n', "null", &counting->times_only,
			    "count nothing; just show the times"),
		OPTION_FLAG('g', "group", &request->as_one_group,
			    "count all the events as a group"),
		OPTION_STRING(0, "cputype", "KIND", &request->core_kind,
			      "count on one kind of core, such as core or atom"),
		OPTION_STRING(0, "pmu-filter", "PMU", &request->pmu,
			      "of the PMUs that have an event, count on this one"),
		OPTION_FLAG(0, "no-merge", &request->boxes_apart, "show each box of an uncore PMU"),
		OPTION_FLAG(0, "hybrid-merge", &request->merges_core_kinds,
			    "show one sum for all kinds of core"),
		OPTION_TUNING(0, "affinity", VALUE_NONE),

		OPTION_HEADING("Metrics"),
		OPTION_CALL('M', "metrics", VALUE_REQUIRED, "LIST", add_metrics, &request->metrics,
			    "metrics or their groups, as 'dwell list metric' names them"),
		OPTION_FLAG(0, "topdown", &request->topdown,
			    "show where the CPU's issue slots went"),
		OPTION_UNSIGNED(0, "td-level", "N", &request->topdown_level,
				"in this much detail: 1 or 2 (default: all that the CPU has)"),
		OPTION_FLAG('T', "transaction", &request->transactions,
			    "show the cycles in hardware transactions"),
		OPTION_FLAG(0, "metric-no-group", &request->ungrouped_metrics,
			    "do not count a metric's events as a group"),
		OPTION_TUNING(0, "metric-no-merge", VALUE_NONE),
		OPTION_TUNING(0, "metric-no-threshold", VALUE_NONE),

		OPTION_HEADING("When"),
		OPTION_UNSIGNED('I', "interval-print", "MS", &counting->interval_ms,
				"show the counts of each interval"),
		OPTION_UNSIGNED(0, "interval-count", "N", &counting->interval_count,
				"stop after N intervals"),
		OPTION_UNSIGNED(0, "timeout", "MS", &counting->timeout_ms, "stop after this long"),
		CONTROL_OPTIONS(counting),
		OPTION_UNSIGNED('r', "repeat", "N", &counting->runs,
				"show the mean of N runs; 0 shows each, until stopped"),
		OPTION_FLAG(0, "table", &request->view.lists_runs, "list the time of each run"),
		OPTION_STRING(0, "pre", "COMMAND", &counting->before, "run this before each run"),
		OPTION_STRING(0, "post", "COMMAND", &counting->after, "run this after each run"),
		OPTION_FLAG('S', "sync", &counting->syncs, "flush the disks before each run"),

		DISPLAY_OPTIONS(request),
		OPTION_FLAG(0, "quiet", &request->quiet, "print nothing but errors"),
		PAGE_OPTION(request),
		OPTION_END,
	};

	return options_parse("stat [record] [OPTIONS] [--] [COMMAND...]\n"
			     "       dwell stat report [OPTIONS]",
			     options, OPERANDS_END_OPTIONS, arguments);
}

struct conflict {
	bool holds;
	const char *message;
};

static struct error *first_conflict(const struct conflict *conflicts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (conflicts[i].holds)
			return error_new("%s", conflicts[i].message);
	return NULL;
}

static struct error *settle_display(struct stat_request *request)
{
	const struct stat_options *view = &request->view;
	bool has_text_file = request->output && !request->is_recording;
	const struct conflict conflicts[] = {
		{ view->json && view->separator, "-x and -j exclude each other" },
		{ has_text_file && request->log_fd != STDERR_FILENO,
		  "-o and --log-fd exclude each other" },
		{ request->appends && !has_text_file && request->log_fd == STDERR_FILENO,
		  "--append needs a text file, from -o" },
		{ request->page &&
			  (view->json || view->separator || view->summary ||
			   view->unlabelled_summary || view->clears_screen || view->metrics_only ||
			   request->output || request->log_fd != STDERR_FILENO),
		  "--html prints no text, so it cannot go with -x, -j, -o, --log-fd, --summary, "
		  "--no-csv-summary, --interval-clear or --metric-only" },
	};

	request->view.plain_numbers = !request->separators;
	request->view.shows_readings = terminal_verbosity();
	return first_conflict(conflicts, ARRAY_SIZE(conflicts));
}

static bool asks_for_metrics(const struct stat_request *request)
{
	return request->metrics.size || request->topdown || request->transactions;
}

static bool counts_usage(const struct event_list *events)
{
	vec_each(event, &events->all)
		if (event->tool == TOOL_USER_TIME || event->tool == TOOL_SYSTEM_TIME)
			return true;
	return false;
}

static struct error *check_counting(const struct stat_request *request)
{
	const struct counting_options *counting = &request->counting;
	const struct target_options *target = &counting->target;
	const struct stat_options *view = &request->view;
	bool repeats = counting->runs != 1, has_tasks = target->pids || target->tids;
	bool by_thread = counting->aggregation == AGGREGATE_BY_THREAD;
	bool by_cpus = !by_thread && counting->aggregation != AGGREGATE_ALL;
	const struct conflict conflicts[] = {
		{ request->page,
		  "--html reads a recording: run 'stat record', then 'stat report --html FILE'" },
		{ by_cpus && !target->all_cpus && !target->cpus,
		  "showing each CPU, core, cluster, cache, die, socket or node needs -a or -C" },
		{ by_thread && (target->all_cpus ? has_tasks || target->cpus : !has_tasks),
		  "--per-thread needs -p or -t, or else -a alone" },
		{ (request->each_cgroup || events_have_cgroups(&counting->events)) &&
			  (has_tasks || by_thread || (!target->all_cpus && !target->cpus)),
		  "cgroups are counted on whole CPUs: use -a or -C, and no -p, -t or "
		  "--per-thread" },
		{ repeats && !counting->workload[0], "-r needs a command to repeat" },
		{ repeats && counting->interval_ms, "-r and -I exclude each other" },
		{ repeats && request->is_recording, "a recording holds one run; leave out -r" },
		{ view->lists_runs && counting->runs < 2, "--table needs -r, with 2 or more" },
		{ !counting->interval_ms &&
			  (counting->interval_count || view->clears_screen || view->summary),
		  "--interval-count, --interval-clear and --summary need -I" },
		{ counting->times_only && (counting->events.all.count || request->detail ||
					   counting->interval_ms || request->is_recording),
		  "-n counts nothing, so it cannot go with -e, -d, -I or record" },
		{ counting->times_only && (asks_for_metrics(request) || view->metrics_only),
		  "-n counts nothing, so it gives no metrics" },
		{ request->topdown_level > 2,
		  "--td-level is 1 or 2, or 0 for all that the CPU has" },
		{ request->topdown_level && !request->topdown, "--td-level needs --topdown" },
		{ request->as_one_group && asks_for_metrics(request),
		  "metrics choose their own groups; leave out -g" },
		{ counts_usage(&counting->events) &&
			  (has_tasks || target->all_cpus || target->cpus || counting->interval_ms ||
			   counting->delay_ms || counting->control.channel),
		  "user_time and system_time are those of a whole command, so they cannot go with "
		  "-p, -t, -a, -C, -I, -D or --control" },
		{ request->all_user && request->all_kernel,
		  "--all-user and --all-kernel exclude each other" },
	};

	return first_conflict(conflicts, ARRAY_SIZE(conflicts));
}

static void warn_of_uncore_events(const struct counting_options *counting)
{
	const struct target_options *target = &counting->target;

	if (target->all_cpus || (target->cpus && !target->pids && !target->tids))
		return;
	vec_each(event, &counting->events.all) {
		if (event->is_uncore) {
			report_warning(
				terminal_reporter(),
				"%s counts only for whole CPUs: use -a, or count it by itself",
				event->name);
			return;
		}
	}
}

static struct error *count(struct stat_request *request, struct invocation *invocation)
{
	struct counting_options *counting = &request->counting;
	struct target_options *target = &counting->target;

	counting->workload = invocation->arguments.words;
	counting->command_line = invocation->command_line;
	counting->aggregation = request->view.aggregation ?: AGGREGATE_ALL;
	counting->scales = !request->unscaled;
	if (!target->pids && !target->tids && !target->cpus)
		target->all_cpus |=
			!counting->workload[0] || (!request->detail && !asks_for_metrics(request) &&
						   counting_needs_whole_cpus(&counting->events));
	request->view.metrics_only |= request->topdown && !request->keeps_counts;
	request->view.averages_runs = counting->runs > 1;
	request->view.times_only = counting->times_only;
	if (request->quiet)
		terminal_silence_warnings();
	TRY(settle_display(request));
	TRY(check_counting(request));
	TRY(stat_choose_events(request));
	control_options_settle(&counting->control, counting->delay_ms, request->quiet);
	warn_of_uncore_events(counting);
	if (request->is_recording) {
		counting->path = request->output;
		TRY(choose_recording_output(&counting->path, &counting->pipe));
	}
	return stat_live(request, &invocation->status);
}

static struct error *report(struct stat_request *request, struct arguments *arguments)
{
	struct input_options input = { .pipeline.jobs = 1 };
	scoped(close_session) struct session *session = NULL;
	scoped(stat_log_close) struct stat_log log = { 0 };
	const struct option options[] = {
		RECORDING_OPTION(&input),
		OPTION_FLAG('f', "force", &input.pipeline.input.force,
			    "read a file that belongs to another user"),
		DISPLAY_OPTIONS(request),
		PAGE_OPTION(request),
		OPTION_END,
	};

	TRY(options_parse("stat report [OPTIONS]", options, OPERANDS_NONE, arguments));
	TRY(settle_display(request));
	TRY(input_open(&input, &session));
	if (request->page)
		return page_of_counters(session, request->view.aggregation, request->page);
	TRY(stat_log_open(&log, request, session->header));
	request->view.shows_start = false;
	request->view.is_of_a_pipe = session->header->is_pipe_format;
	TRY(stat_print(session, &request->view, &log.sink));
	return stat_log_commit(&log);
}

/* Whether the first operand is this word, and no "--" before it made it a program's name. */
static bool is_subcommand(const struct invocation *invocation, const char *word)
{
	const char *first = invocation->arguments.words[0];
	char *const *typed = invocation->command_line;

	if (!first || strcmp(first, word) != 0)
		return false;
	while (typed[1] != first)
		typed++;
	return strcmp(*typed, "--") != 0;
}

static void free_request(struct stat_request *request)
{
	events_free(&request->counting.events);
	outbuf_free(&request->metrics);
}

static struct error *dispatch(struct stat_request *request, struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	const struct stat_request blank = *request;
	autofree char **typed =
		xmemdup(arguments->words, (size_t)(arguments->count + 1) * sizeof(char *));
	int typed_count = arguments->count;

	TRY(parse(request, arguments));
	if (is_subcommand(invocation, "report")) {
		/* Parsed again as report's, so that an option for counting is refused. */
		char **word = &typed[typed_count - arguments->count];

		memmove(word, word + 1, (size_t)arguments->count * sizeof(*word));
		free_request(request);
		*request = blank;
		return report(request, &(struct arguments){ typed, typed_count - 1 });
	}
	if (is_subcommand(invocation, "record")) {
		request->is_recording = true;
		*arguments = (struct arguments){ arguments->words + 1, arguments->count - 1 };
		TRY(parse(request, arguments));
	}
	return count(request, invocation);
}

static struct error *run(struct invocation *invocation)
{
	scoped(free_request) struct stat_request request = { .counting.runs = 1,
							     .separators = true,
							     .log_fd = STDERR_FILENO };

	return dispatch(&request, invocation);
}

static const struct command command = { "stat", "count events, now or from a recording", run };
REGISTER(dwell_commands, command);
