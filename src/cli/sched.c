/* dwell sched */
#include "view/sched/sched.h"

#include "cli/dump.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/sched_stats.h"
#include "cli/terminal.h"

#define USAGE                                                                                      \
	"sched record [--per-process] [OPTIONS OF record] [--] [COMMAND...]\n"                     \
	"       dwell sched latency [OPTIONS]\n"                                                   \
	"       dwell sched timehist [OPTIONS]\n"                                                  \
	"       dwell sched map [OPTIONS]\n"                                                       \
	"       dwell sched script [OPTIONS]\n"                                                    \
	"       dwell " SCHED_STATS_USAGE

enum {
	DEFAULT_FRAMES = 5
};

static struct error *settle_recording(void *per_process, struct record_options *options)
{
	static const char *const others[] = {
		"sched:sched_waking",	    "sched:sched_wakeup_new",	"sched:sched_stat_runtime",
		"sched:sched_migrate_task", "sched:sched_process_fork",
	};
	struct target_options *target = &options->target;

	if (options->frequency || options->period > 1)
		return error_new(
			"waits can be timed only if every switch is recorded, so -F and -c do "
			"not apply");
	TRY(choose_system_or_process(*(bool *)per_process, options));
	options->sample_cpu = true;
	/* sched_switch fires in the thread that leaves, which may be another program's. */
	options->switch_events |= !target->all_cpus && !target->cpus;
	TRY(events_parse(&options->events, "sched:sched_switch"));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		TRY(events_parse(&options->events, others[i]));
		/* perf 6.1 shows stacks only if every event has them; these need no dear ones. */
		if (call_graph_copies_stack(options->call_graph))
			vec_last(&options->events.all).call_graph.mode = CALL_GRAPH_FP;
	}
	return NULL;
}

static struct error *run_record(struct invocation *invocation)
{
	bool per_process = false;
	const struct option options[] = {
		OPTION_HEADING("The scheduler (default: in the whole system)"),
		PER_PROCESS_OPTION(&per_process),
		OPTION_END,
	};

	return record_command("sched record",
			      &(struct record_additions){ options, settle_recording, &per_process },
			      invocation);
}

static struct error *run_latency(struct input_options *input, struct arguments *arguments)
{
	struct filter_options *filter = &input->pipeline.filter;
	struct latency_options latency = { 0 };
	scoped(close_session) struct session *session = NULL;
	const struct option options[] = {
		OPTION_HEADING("Rows"),
		OPTION_STRING('s', "sort", "KEYS", &latency.sort,
			      "avg, max, p50, p99, switch, runtime, pid\n"
			      "(default: avg,max,switch,runtime)"),
		OPTION_FLAG('p', "pids", &latency.by_thread,
			    "one for each thread, and not for each name"),
		OPTION_HEADING("Filters"),
		OPTION_STRING('C', "CPU", "LIST", &filter->cpus,
			      "turns on these CPUs, such as 0,2-3"),
		OPTION_STRING(0, "pid", "LIST", &filter->pids, "these processes"),
		OPTION_STRING(0, "tid", "LIST", &filter->tids, "these threads"),
		TIME_OPTION(input),
		INPUT_OPTIONS(input),
		DUMP_OPTION(&input->dumps_first),
		OPTION_END,
	};

	TRY(options_parse("sched latency [OPTIONS]", options, OPERANDS_NONE, arguments));
	TRY(input_open(input, &session));
	return sched_latency(session, &latency, terminal_paged_output());
}

static struct error *run_timehist(struct input_options *input, struct arguments *arguments)
{
	struct filter_options *filter = &input->pipeline.filter;
	struct timehist_options timehist = { .most_frames = DEFAULT_FRAMES };
	bool shows_stacks = true;
	scoped(close_session) struct session *session = NULL;
	const struct option options[] = {
		OPTION_HEADING(
			"What to show (default: a line for each time that a task left a CPU)"),
		OPTION_FLAG('s', "summary", &timehist.only_summary,
			    "only a summary of each thread"),
		OPTION_FLAG('S', "with-summary", &timehist.with_summary,
			    "the lines, and then the summary"),
		OPTION_FLAG('w', "wakeups", &timehist.wakeups, "wake-ups too"),
		OPTION_FLAG('M', "migrations", &timehist.migrations, "moves between CPUs too"),
		OPTION_FLAG('n', "next", &timehist.next, "the task that ran next"),
		OPTION_FLAG(0, "state", &timehist.state,
			    "the state that it left in; the summary is then of waits"),
		OPTION_FLAG(0, "show-prio", &timehist.shows_priorities, "each task's priority"),
		OPTION_FLAG('P', "pre-migrations", &timehist.pre_migrations,
			    "how much of each delay passed before a move to this CPU"),
		OPTION_FLAG('V', "cpu-visual", &timehist.cpu_visual, "a column for each CPU"),
		OPTION_FLAG('g', "call-graph", &shows_stacks,
			    "stacks, if recorded (the default; --no-call-graph hides them)"),
		OPTION_UNSIGNED(0, "max-stack", "N", &timehist.most_frames,
				"the innermost N frames of each (default: 5)"),
		OPTION_HEADING("Filters"),
		OPTION_STRING('p', "pid", "LIST", &filter->pids, "these processes"),
		OPTION_STRING('t', "tid", "LIST", &filter->tids, "these threads"),
		OPTION_STRING('C', "cpu", "LIST", &filter->cpus, "these CPUs, such as 0,2-3"),
		OPTION_STRING(0, "prio", "LIST", &timehist.priorities,
			      "these priorities, such as 0,120-129"),
		OPTION_FLAG('I', "idle-hist", &timehist.only_idle,
			    "only switches to and from the idle task"),
		TIME_OPTION(input),
		INPUT_OPTIONS(input),
		DUMP_OPTION(&input->dumps_first),
		OPTION_STRING('k', NULL, "FILE", &input->pipeline.symbols.vmlinux, "as --vmlinux"),
		OPTION_END,
	};

	TRY(options_parse("sched timehist [OPTIONS]", options, OPERANDS_NONE, arguments));
	timehist.hides_stacks = !shows_stacks;
	TRY(input_open(input, &session));
	return sched_timehist(session, &timehist, terminal_paged_output());
}

static struct error *run_map(struct input_options *input, struct arguments *arguments)
{
	struct cpu_map_options map = { 0 };
	scoped(close_session) struct session *session = NULL;
	const struct option options[] = {
		OPTION_HEADING("Columns"),
		OPTION_FLAG(0, "compact", &map.is_compact, "only for CPUs that have switched"),
		OPTION_STRING(0, "cpus", "LIST", &input->pipeline.filter.cpus,
			      "only for these CPUs, such as 0,2-3"),
		TIME_OPTION(input),
		INPUT_OPTIONS(input),
		OPTION_END,
	};

	TRY(options_parse("sched map [OPTIONS]", options, OPERANDS_NONE, arguments));
	TRY(input_open(input, &session));
	return sched_map(session, &map, terminal_paged_output());
}

static struct error *run_script(const struct recording_options *input,
				const struct invocation *invocation)
{
	char input_option[] = "-i", force_option[] = "-f";
	autofree char *path = input->path ? xstrdup(input->path) : NULL;
	autofree char **words = xcalloc((size_t)invocation->arguments.count + 4, sizeof(*words));
	int count = 0;

	if (path) {
		words[count++] = input_option;
		words[count++] = path;
	}
	if (input->force)
		words[count++] = force_option;
	for (char **word = invocation->arguments.words; *word; word++)
		words[count++] = *word;
	return command_run("script",
			   &(struct invocation){ { words, count }, invocation->command_line });
}

/* perf takes its first three letters or more. */
static bool abbreviates(const char *word, const char *name)
{
	return strlen(word) >= 3 && !strncmp(word, name, strlen(word));
}

static struct error *run_sched(struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	struct input_options input = { 0 };
	const struct option options[] = {
		RECORDING_OPTION(&input),
		DUMP_OPTION(&input.dumps_first),
		OPTION_FLAG('f', "force", &input.pipeline.input.force,
			    "read files that belong to another user"),
		OPTION_END,
	};

	TRY(options_parse(USAGE, options, OPERANDS_END_OPTIONS, arguments));
	if (!arguments->count)
		return error_new(
			"say what to do: 'dwell sched record', 'latency', 'timehist', 'map', "
			"'script' or 'stats'");

	const char *word = *arguments->words++;

	arguments->count--;
	if (abbreviates(word, "record"))
		return run_record(invocation);
	if (abbreviates(word, "latency"))
		return run_latency(&input, arguments);
	if (!strcmp(word, "timehist"))
		return run_timehist(&input, arguments);
	if (!strcmp(word, "map"))
		return run_map(&input, arguments);
	if (!strcmp(word, "stats"))
		return run_sched_stats(&input, invocation);
	if (!strcmp(word, "script") && input.dumps_first)
		return error_new("-D goes after 'script'");
	if (!strcmp(word, "script"))
		return run_script(&input.pipeline.input, invocation);
	return error_new(
		"dwell has no 'sched %s'; it has record, latency, timehist, map, script and stats",
		word);
}

static const struct command sched = { "sched", "record and tabulate waits for a CPU", run_sched };
REGISTER(dwell_commands, sched);
