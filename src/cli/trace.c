#include <sys/stat.h>

#include "cli/input.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "format/output.h"
#include "view/trace/events.h"
#include "view/trace/path_events.h"
#include "view/trace/trace.h"

struct trace_command {
	struct trace_options trace;
	struct input_options input;
	struct record_options record;
	struct trace_capture capture;
	const char *output;
	bool summary_only, with_summary;
};

#define NO_PATHS_OPTION(capture)                                                                   \
	OPTION_FLAG(0, "no-paths", &(capture)->no_paths,                                           \
		    "capture no paths, and so name no descriptors;\n"                              \
		    "new threads and processes then start much sooner")

static struct error *add_selection(void *target, const char *value)
{
	selection_add(target, value);
	return NULL;
}

static struct error *add_filter(void *target, const char *value)
{
	return selection_add_filter(target, value);
}

static struct error *choose_faults(void *target, const char *value)
{
	struct syscall_selection *selection = target;
	bool is_all = value && !strcmp(value, "all"), is_minor = value && !strcmp(value, "min");

	if (value && !is_all && !is_minor && strcmp(value, "maj") != 0)
		return error_new("'%s' is none of all, maj and min", value);
	selection->major_faults |= !is_minor;
	selection->minor_faults |= is_all || is_minor;
	return NULL;
}

static struct error *set_summary_mode(void *target, const char *value)
{
	*(bool *)target = !strcmp(value, "total");
	if (!*(bool *)target && strcmp(value, "thread") != 0)
		return error_new("'%s' is neither thread nor total", value);
	return NULL;
}

static struct error *hide_ids(void *target, const char *value)
{
	struct trace_options *options = target;
	autofree char *list = xstrdup(value);

	for (char *rest = list, *item; (item = strsep(&rest, ","));) {
		unsigned id;

		TRY(option_set_unsigned(&id, item));
		vec_push(&options->hidden_ids, (int32_t)id);
	}
	return NULL;
}

static struct error *parse(struct trace_command *command, struct arguments *arguments)
{
	struct trace_options *trace = &command->trace;
	/* clang-format off */
	const struct option options[] = {
		OPTION_HEADING("Which calls"),
		OPTION_CALL('e', "event", VALUE_REQUIRED, "LIST", add_selection, &trace->selection,
			    "calls, such as 'read,open*' or '!futex,poll', and\n"
			    "tracepoints to show among them, such as 'sched:*'"),
		OPTION_CALL(0, "expr", VALUE_REQUIRED, "LIST", add_selection, &trace->selection,
			    "the same"),
		OPTION_CALL(0, "filter", VALUE_REQUIRED, "FILTER", add_filter, &trace->selection,
			    "narrow the tracepoints of the -e before it, as in 'fd == 2'"),
		OPTION_CALL('F', "pf", VALUE_OPTIONAL, "KIND", choose_faults, &trace->selection,
			    "page faults: all, maj (the default) or min"),
		OPTION_FLAG(0, "syscalls", &trace->selection.insists_on_calls,
			    "every call too, beside faults or tracepoints"),
		OPTION_FLAG(0, "no-syscalls", &trace->selection.refuses_calls, "no calls"),
		OPTION_UNSIGNED(0, "min-stack", "N", &trace->least_depth,
				"only what has N frames or more (live: implies --call-graph dwarf)"),
		SWITCH_OPTIONS(&trace->switches),
		OPTION_DOUBLE(0, "duration", "MS", &trace->least_milliseconds,
			      "only calls that took longer than this"),
		OPTION_FLAG(0, "failure", &trace->only_failures, "only calls that failed"),
		OPTION_CALL(0, "filter-pids", VALUE_REQUIRED, "LIST", hide_ids, trace,
			    "leave out these processes or threads"),
		NOISE_OPTIONS(&command->input),
		OPTION_UNSIGNED(0, "max-events", "N", &trace->max_events, "stop after N calls"),
		OPTION_HEADING("Output"),
		OPTION_STRING('o', "output", "FILE", &command->output,
			      "write to FILE, or - for standard output (default: standard error)"),
		OPTION_FLAG('s', "summary", &command->summary_only, "show only each call's statistics"),
		OPTION_FLAG('S', "with-summary", &command->with_summary, "show the calls, then those"),
		OPTION_FLAG(0, "errno-summary", &trace->summary.shows_errnos,
			    "count each error in the summary (implies -s without -S)"),
		OPTION_CALL(0, "summary-mode", VALUE_REQUIRED, "MODE", set_summary_mode,
			    &trace->summary.is_total, "a table for each thread (default), or one total"),
		OPTION_UNSIGNED(0, "max-summary", "N", &trace->summary.most_rows,
				"only the first N rows of each table"),
		OPTION_FLAG(0, "sched", &trace->selection.run_times,
			    "add each thread's time on a CPU to the summary"),
		OPTION_FLAG(0, "show-cpu", &trace->lines.shows_cpus, "show each line's CPU"),
		OPTION_FLAG(0, "libtraceevent_print", &trace->lines.prints_formats,
			    "print syscalls:sys_enter_* as the kernel would"),
		OPTION_FLAG(0, "print-sample", &trace->shows_origins,
			    "add a line for every sample that is read"),
		OPTION_TUNING(0, "sort-events", VALUE_NONE),
		OPTION_TUNING(0, "proc-map-timeout", VALUE_REQUIRED),
		OPTION_CALL(0, "no-bpf-summary", VALUE_NONE, NULL, input_keep_default, NULL,
			    "add the summary up without BPF, as dwell always does"),
		OPTION_FLAG('T', "time", &trace->lines.absolute_times,
			    "show the clock's time, not that since the first call"),
		OPTION_FLAG(0, "no-comm", &trace->lines.no_comms, "leave out threads' names"),
		OPTION_UNSIGNED(0, "max-stack", "N", &trace->lines.max_stack,
				"show the innermost N frames (live: implies --call-graph dwarf)"),
		INLINE_OPTION(&command->input),
		OPTION_HEADING("Live tracing (with -i, -p, -t and -C choose among the recorded calls)"),
		TARGET_OPTIONS(&command->record.target),
		USER_OPTION(&command->record.target),
		OPTION_STRING('G', "cgroup", "NAME", &command->record.events.common_cgroup,
			      "with -a, only in this cgroup"),
		OPTION_FLAG(0, "no-inherit", &command->record.target.no_inherit,
			    "leave out threads and processes that start later"),
		CALL_GRAPH_OPTIONS(&command->record),
		RING_OPTION(&command->record),
		OPTION_UNSIGNED('D', "delay", "MS", &command->record.delay_ms,
				"wait this long before tracing"),
		NO_PATHS_OPTION(&command->capture),
		OPTION_FLAG(0, "buffers", &command->capture.buffers,
			    "also capture the first bytes that each write is given"),
		INPUT_OPTIONS(&command->input),
		OPTION_END,
	};
	/* clang-format on */

	return options_parse("trace [OPTIONS] [--] [COMMAND...]\n"
			     "       dwell trace [OPTIONS] -i FILE\n"
			     "       dwell trace record [OPTIONS OF record] [--] [COMMAND...]",
			     options, OPERANDS_END_OPTIONS, arguments);
}

static struct error *settle_output(struct trace_command *command)
{
	struct trace_options *trace = &command->trace;

	trace->shows_summary = command->summary_only || command->with_summary ||
			       trace->summary.shows_errnos || trace->summary.is_total;
	trace->shows_lines = !trace->shows_summary || command->with_summary;
	trace->shows_stacks = command->record.call_graph.mode != CALL_GRAPH_NONE;
	trace->shows_summary |= trace->selection.run_times;
	if (trace->shows_origins && !trace->shows_lines)
		return error_new("--print-sample adds lines, and -s shows none");
	if (trace->selection.refuses_calls && !trace->selection.events.count &&
	    !trace->selection.major_faults && !trace->selection.minor_faults)
		return error_new(
			"--no-syscalls leaves nothing to trace without -F or -e TRACEPOINT");
	if (trace->max_events && !trace->shows_lines)
		return error_new("--max-events counts the calls that are shown, and -s shows none");
	return NULL;
}

/* A live run has no `recording`: it opens this first, as a mistyped path would waste the run. */
static struct error *open_output(const struct trace_command *command,
				 const struct header *recording, struct atomic_file *file,
				 const struct sink **sink)
{
	const char *path = command->output;

	*sink = !path ? terminal_errors() : !strcmp(path, "-") ? terminal_output() : &file->sink;
	return *sink == &file->sink ? output_create_text(recording, path, file) : NULL;
}

static bool filters_stacks(const struct trace_command *command)
{
	return command->input.pipeline.filter.focus || command->input.pipeline.filter.ignore ||
	       command->trace.least_depth;
}

static struct error *check_stacks(const struct trace_command *command, const struct header *header)
{
	if ((command->record.call_graph.mode <= CALL_GRAPH_NONE && !filters_stacks(command)) ||
	    header_has_stacks(header))
		return NULL;
	return error_new("%s has no stacks%s; record them with 'dwell trace record -g -- COMMAND'",
			 header->name,
			 filters_stacks(command) ? " for --focus or --ignore, or for --min-stack"
						 : "");
}

static struct error *trace_file(struct trace_command *command, const struct arguments *operands)
{
	const struct record_options *live = &command->record;
	scoped(close_session) struct session *session = NULL;
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	const struct sink *sink;

	if (operands->count || live->target.all_cpus || live->target.no_inherit ||
	    live->target.descendants || live->ring_size || live->delay_ms ||
	    command->capture.no_paths || command->capture.buffers)
		return error_new(
			"-i reads a recording, so it goes with no command, nor with -a, -m, "
			"-D, --descendants, --no-inherit, --no-paths or --buffers");
	if (live->target.user || live->events.common_cgroup ||
	    command->trace.selection.filters.count)
		return error_new(
			"-u, -G and --filter choose what the kernel records, so they do not go "
			"with -i");
	command->input.pipeline.filter.pids = live->target.pids;
	command->input.pipeline.filter.tids = live->target.tids;
	command->input.pipeline.filter.cpus = live->target.cpus;
	TRY(input_open(&command->input, &session));
	TRY(check_stacks(command, session->header));
	TRY(open_output(command, session->header, &file, &sink));
	TRY(trace_run(session, &command->trace, sink));
	return sink == &file.sink ? atomic_file_commit(&file) : NULL;
}

static struct error *prepare_recorder(struct trace_command *command, struct invocation *invocation)
{
	struct record_options *record = &command->record;

	if (!command->trace.shows_lines) /* A summary shows no argument. */
		command->capture = (struct trace_capture){ .no_paths = true };
	command->capture.cpus = record->target.cpus;
	TRY(trace_add_events(&record->events, &command->trace.selection, &command->capture));
	record->workload = invocation->arguments.count ? invocation->arguments.words : NULL;
	record->target.all_cpus &= !record->target.user;
	record->data_addresses =
		command->trace.shows_lines &&
		(command->trace.selection.major_faults || command->trace.selection.minor_faults);
	record->sample_cpu = command->trace.lines.shows_cpus;
	record->command_line = invocation->command_line;
	if (filters_stacks(command) && record->call_graph.mode == CALL_GRAPH_NONE)
		return error_new("--min-stack, --focus and --ignore need stacks, and --call-graph "
				 "no records none");
	if ((command->trace.lines.max_stack || filters_stacks(command)) &&
	    record->call_graph.mode == CALL_GRAPH_UNSET)
		record->call_graph.mode = CALL_GRAPH_DWARF;
	return path_events_fit(record, terminal_reporter());
}

static struct error *read_live(struct trace_command *command, const struct sink *sink)
{
	scoped(close_session) struct session *session = NULL;

	TRY(pipeline_open(&command->input.pipeline, &session));
	return trace_run(session, &command->trace, sink);
}

static struct error *trace_live(struct trace_command *command, struct invocation *invocation)
{
	struct recording_options *input = &command->input.pipeline.input;
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	struct live_recording *live;
	const struct sink *sink;

	if (command->input.quiet)
		terminal_silence_warnings();
	input->reporter = terminal_reporter();
	TRY(filter_options_check(&command->input.pipeline.filter));
	TRY(prepare_recorder(command, invocation));
	TRY(open_output(command, NULL, &file, &sink));
	TRY(live_recording_start(&command->record, &live, &input->fd));

	struct error *error = read_live(command, sink);

	TRY(error_first(live_recording_finish(live, &invocation->status), error));
	return sink == &file.sink ? atomic_file_commit(&file) : NULL;
}

/* The user's own events follow these, as in perf. */
static struct error *add_calls_first(void *self, struct record_options *options)
{
	return trace_prepend_events(options, *(const struct trace_capture *)self);
}

static struct error *trace_record(struct invocation *invocation)
{
	struct trace_capture capture = { 0 };
	const struct option options[] = { NO_PATHS_OPTION(&capture), OPTION_END };

	invocation->arguments.words++;
	invocation->arguments.count--;
	return record_command("trace record",
			      &(struct record_additions){ options, add_calls_first, &capture },
			      invocation);
}

static bool starts_with_record(const struct arguments *arguments)
{
	return arguments->count && !strcmp(arguments->words[0], "record");
}

static void free_command(struct trace_command *command)
{
	selection_free(&command->trace.selection);
	vec_free(&command->trace.hidden_ids);
	events_free(&command->record.events);
}

static struct error *run_trace(struct invocation *invocation)
{
	scoped(free_command) struct trace_command command = { 0 };

	/* perf traces everything then, and on a terminal its own output without end. */
	if (!invocation->arguments.count)
		return error_new("trace needs a command, -p PID, -a for every process, or -i FILE");
	if (starts_with_record(&invocation->arguments))
		return trace_record(invocation);
	TRY(parse(&command, &invocation->arguments));
	if (starts_with_record(&invocation->arguments))
		return error_new("the options of 'trace record' go after the word record");
	TRY(settle_output(&command));
	return command.input.pipeline.input.path ? trace_file(&command, &invocation->arguments)
						 : trace_live(&command, invocation);
}

static const struct command trace = { "trace", "show system calls, live or from a recording",
				      run_trace };
REGISTER(dwell_commands, trace);
