/* dwell record */
#include <strings.h>
#include <zstd.h>

#include "capture/branch_filter.h"
#include "capture/cgroups.h"
#include "capture/event_terms.h"
#include "cli/command_arguments.h"
#include "cli/control.h"
#include "cli/live.h"
#include "cli/rate_options.h"
#include "cli/record_series.h"
#include "cli/terminal.h"
#include "format/clocks.h"

#define MEGABYTE (1024.0 * 1024.0)

static struct error *set_max_size(void *target, const char *value)
{
	return parse_size(value, 1, target);
}

static struct error *set_compression(void *target, const char *value)
{
	uint64_t level = 1;

	if (value && (!event_number(value, &level) || level > (uint64_t)ZSTD_maxCLevel()))
		return error_new("'%s' is not a level from 0 to %d", value, ZSTD_maxCLevel());
	*(int *)target = (int)level;
	return NULL;
}

static struct error *set_branch_filter(void *target, const char *value)
{
	return branch_filter_parse(value ?: "any", target);
}

/* For what perf does on request, and dwell always. */
static struct error *keep_default(void *target, const char *value)
{
	return NULL;
}

static struct error *set_clock(void *target, const char *value)
{
	struct record_options *options = target;
	const size_t prefix = strlen("CLOCK_");
	const char *name = strncasecmp(value, "CLOCK_", prefix) == 0 ? value + prefix : value;
	uint64_t number;
	bool is_number = event_number(value, &number);

	for (clockid_t id = 0; id < CLOCK_ID_COUNT; id++) {
		const struct clock_name *clock = &clock_names[id];

		if (clock->name &&
		    (!strcasecmp(name, clock->name) || !strcasecmp(name, clock->short_name) ||
		     (is_number && number == (uint64_t)id))) {
			options->has_clock = true;
			options->clock = id;
			return NULL;
		}
	}
	return error_new("there is no clock '%s'; there are monotonic, monotonic_raw, realtime, "
			 "boottime and tai",
			 value);
}

/* Each --calls adds to those before it. */
static struct error *add_calls(void *target, const char *value)
{
	const char **calls = target;
	autofree char *before = (char *)*calls;

	*calls = before ? xasprintf("%s,%s", before, value) : xstrdup(value);
	return NULL;
}

/* `first` may be NULL. */
static struct option *join_options(const struct option *first, const struct option *second)
{
	VEC(struct option) all = { 0 };

	for (; first && first->help; first++)
		vec_push(&all, *first);
	for (; second->help; second++)
		vec_push(&all, *second);
	vec_push(&all, *second);
	return all.items;
}

static struct error *parse(const char *name, struct record_options *options,
			   const struct option *more, bool *quiet, struct arguments *arguments)
{
	autofree char *usage = xasprintf("%s [OPTIONS] [--] [COMMAND...]", name);
	unsigned shortest_timed_wait;
	scoped(series_arguments_free) struct series_arguments series = { options };
	const struct option table[] = {
		OPTION_HEADING("What to watch"),
		TARGET_OPTIONS(&options->target),
		OPTION_FLAG('i', "no-inherit", &options->target.no_inherit,
			    "leave out the threads and processes that start later"),
		CGROUP_OPTION(&options->events),
		CONTROL_OPTIONS(options),

		OPTION_HEADING("Events (default: cycles, or else cpu-clock)"),
		EVENT_OPTIONS(&options->events),
		RATE_OPTIONS(options),
		OPTION_FLAG(0, "all-user", &options->all_user, "sample only user code"),
		OPTION_FLAG(0, "all-kernel", &options->all_kernel, "sample only the kernel"),
		OPTION_FLAG(0, "off-cpu", &options->off_cpu,
			    "record waits too, for --weight off-cpu and wall; implies -g"),
		OPTION_UNSIGNED(0, "off-cpu-thresh", "MS", &shortest_timed_wait,
				"give each wait this long its own time, as all have"),
		OPTION_CALL(0, "calls", VALUE_REQUIRED, "FUNC,...", add_calls, &options->calls,
			    "time each call of these too, for --weight call-time;\n"
			    "LIB:FUNC is in a library, and A..B a pair of markers"),
		OPTION_FLAG(0, "switch-events", &options->switch_events, "record context switches"),

		OPTION_HEADING("What a sample holds"),
		CALL_GRAPH_OPTIONS(options),
		OPTION_FLAG(0, "user-callchains", &options->user_stacks_only,
			    "only the user's part of each stack"),
		OPTION_FLAG(0, "kernel-callchains", &options->kernel_stacks_only,
			    "only the kernel's part"),
		OPTION_CALL('b', "branch-any", VALUE_NONE, NULL, set_branch_filter,
			    &options->branch_filter, "the latest branches, if the PMU keeps them"),
		OPTION_CALL('j', "branch-filter", VALUE_REQUIRED, "LIST", set_branch_filter,
			    &options->branch_filter, "just some of them, as in any_call,u"),
		OPTION_FLAG('d', "data", &options->data_addresses, "the address of the data"),
		OPTION_FLAG(0, "phys-data", &options->physical_addresses, "its physical address"),
		OPTION_FLAG('W', "weight", &options->weights, "the PMU's cost, such as a latency"),
		OPTION_CALL('T', "timestamp", VALUE_NONE, NULL, keep_default, NULL,
			    "the time, as it always does"),
		OPTION_FLAG(0, "sample-cpu", &options->sample_cpu, "the CPU"),
		OPTION_FLAG('R', "raw-samples", &options->raw_samples, "the event's raw record"),
		OPTION_CALL('k', "clockid", VALUE_REQUIRED, "CLOCK", set_clock, options,
			    "the time on this clock (default: monotonic)"),

		OPTION_HEADING("Output"),
		OPTION_STRING('o', "output", "FILE", &options->path,
			      "- is standard output (default: that if it is a pipe,\n"
			      "or else perf.data)"),
		OPTION_CALL('z', "compression-level", VALUE_ATTACHED, "LEVEL", set_compression,
			    &options->compression_level, "compress with zstd (default level: 1)"),
		OPTION_CALL(0, "max-size", VALUE_REQUIRED, "SIZE", set_max_size, &options->max_size,
			    "stop at this size, such as 500M"),
		RING_OPTION(options),
		OPTION_FLAG('N', "no-buildid-cache", &options->no_cache,
			    "keep no binaries in the build-id cache"),
		OPTION_FLAG('B', "no-buildid", &options->no_build_ids,
			    "record no build ids either"),
		OPTION_CALL(0, "buildid-mmap", VALUE_NONE, NULL, keep_default, NULL,
			    "record build ids as files are mapped (the default)"),
		OPTION_FLAG('q', "quiet", quiet, "print nothing but errors"),

		SERIES_OPTIONS(&series),
		OPTION_END,
	};

	autofree struct option *all = join_options(more, table);

	TRY(options_parse(usage, all, OPERANDS_END_OPTIONS, arguments));
	events_share_cgroup(&options->events);
	control_options_settle(&options->control, options->delay_ms, *quiet);
	TRY(record_series_settle(&series, *quiet));
	TRY(check_rate(options));
	if (options->all_user && options->all_kernel)
		return error_new("--all-user and --all-kernel exclude each other");
	if (options->user_stacks_only && options->kernel_stacks_only)
		return error_new("--user-callchains and --kernel-callchains exclude each other");
	return NULL;
}

/* Scripts look for these lines, so they are perf's to the letter. */
static void show_summary(const struct record_summary *summary, const char *path)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_printf(&out, "[ perf record: Woken up %" PRIu64 " times to write data ]\n",
		   summary->wakeups);
	if (summary->stamped_path)
		out_dump_line(&out, summary->stamped_path);
	out_printf(&out, "[ perf record: Captured and wrote %.3f MB ",
		   (double)summary->size / MEGABYTE);
	out_name(&out, path ?: "-");
	if (summary->stamped_path)
		out_text(&out, ".<timestamp>");
	else
		out_printf(&out, " (%" PRIu64 " samples)", summary->samples);
	if (summary->late_samples)
		out_printf(&out, ", %" PRIu64 " with stack bytes, as unwinding fell behind",
			   summary->late_samples);
	if (summary->after_compression)
		out_printf(&out, ", compressed (original %.3f MB, ratio is %.3f)",
			   (double)summary->before_compression / MEGABYTE,
			   (double)summary->before_compression /
				   (double)summary->after_compression);
	out_text(&out, " ]\n");
	error_free(sink_flush(terminal_errors(), &out));
}

struct error *record_command(const char *name, const struct record_additions *additions,
			     struct invocation *invocation)
{
	struct record_options options = { 0 };
	struct record_summary summary = { 0 };
	struct recorder *recorder = NULL;
	bool quiet = false;
	struct error *error =
		parse(name, &options, additions->options, &quiet, &invocation->arguments)
			?: choose_recording_output(&options.path, &options.pipe);

	autofree char **command_line = command_line_to_store(invocation);

	if (quiet)
		terminal_silence_warnings();
	options.workload = invocation->arguments.words;
	options.command_line = command_line;
	options.reporter = terminal_reporter();
	if (!error && additions->settle)
		error = additions->settle(additions->self, &options);
	if (!error)
		error = recorder_open(&options, &recorder) ?: recorder_run(recorder, &summary);
	if (summary.is_written && !quiet && !(error && error->code))
		show_summary(&summary, summary.other_path ?: options.path);
	recorder_close(recorder);
	events_free(&options.events);
	events_free(&options.series.triggers);
	free((char *)options.calls);
	invocation->status = summary.status;
	return error;
}

static struct error *run(struct invocation *invocation)
{
	return record_command("record", &(struct record_additions){ 0 }, invocation);
}

static const struct command record = { "record", "record a command, processes or the whole system",
				       run };
REGISTER(dwell_commands, record);
