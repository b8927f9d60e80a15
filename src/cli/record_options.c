#include "cli/record_options.h"

#include <strings.h>
#include <zstd.h>

#include "capture/branch_filter.h"
#include "capture/cgroups.h"
#include "capture/event_spread.h"
#include "capture/event_terms.h"
#include "capture/register_choice.h"
#include "cli/control.h"
#include "cli/rate_options.h"
#include "cli/record_series.h"
#include "format/clocks.h"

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

static struct error *set_registers(void *target, const char *value)
{
	return registers_parse(value, target);
}

static struct error *exclude_recorder(void *target, const char *value)
{
	return events_exclude_recorder(target);
}

static struct error *add_toggle(toggle_times *times, const char *text)
{
	unsigned time;

	TRY(option_set_unsigned(&time, text));
	if (times->count && time <= vec_last(times))
		return error_new("ranges go forwards and do not touch, as in 10-20,30-40");
	vec_push(times, time);
	return NULL;
}

/* MS, -1 or FROM-TO[,FROM-TO...] */
static struct error *set_delay(void *target, const char *value)
{
	struct record_options *options = target;
	autofree char *copy = xstrdup(value);

	options->toggles.count = 0;
	if (*value == '-' || !strchr(value, '-'))
		return option_set_delay(&options->delay_ms, value);
	options->delay_ms = DELAY_UNTIL_ENABLED;
	for (char *rest = copy, *end; (end = strsep(&rest, ","));) {
		const char *start = strsep(&end, "-");

		if (!end)
			return error_new("'%s' is not a range, such as 10-20", start);
		TRY(add_toggle(&options->toggles, start));
		TRY(add_toggle(&options->toggles, end));
	}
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

static const struct option tuning_options[] = {
	OPTION_TUNING(0, "affinity", VALUE_REQUIRED),
	OPTION_TUNING(0, "aio", VALUE_ATTACHED),
	OPTION_TUNING(0, "mmap-flush", VALUE_REQUIRED),
	OPTION_TUNING(0, "no-buildid-mmap", VALUE_NONE),
	OPTION_TUNING(0, "synth", VALUE_REQUIRED),
	OPTION_TUNING(0, "tail-synthesize", VALUE_NONE),
	OPTION_TUNING(0, "threads", VALUE_ATTACHED),
	OPTION_TUNING(0, "timestamp-boundary", VALUE_NONE),
	OPTION_TUNING(0, "vmlinux", VALUE_REQUIRED),
	OPTION_END,
};

static struct error *settle(struct record_arguments *record, struct series_arguments *series)
{
	struct record_options *options = &record->options;

	events_share_cgroup(&options->events);
	options->target.all_cpus &= !options->target.user; /* As in perf, -u narrows -a. */
	control_options_settle(&options->control, options->toggles.count ? 0 : options->delay_ms,
			       record->is_quiet);
	TRY(record_series_settle(series, record->is_quiet));
	TRY(check_rate(options));
	if (options->all_user && options->all_kernel)
		return error_new("--all-user and --all-kernel exclude each other");
	if (options->user_stacks_only && options->kernel_stacks_only)
		return error_new("--user-callchains and --kernel-callchains exclude each other");
	return NULL;
}

/* clang-format off */
#define SAMPLE_FIELD_OPTIONS(options) \
	OPTION_FLAG('d', "data", &(options)->data_addresses, "the address of the data"), \
	OPTION_FLAG(0, "phys-data", &(options)->physical_addresses, "its physical address"), \
	OPTION_FLAG('W', "weight", &(options)->weights, "the PMU's cost, such as a latency"), \
	OPTION_FLAG(0, "sample-mem-info", &(options)->data_sources, \
		    "where the data was found, as with -d"), \
	OPTION_FLAG(0, "data-page-size", &(options)->data_page_sizes, \
		    "the size of the data's page"), \
	OPTION_FLAG(0, "code-page-size", &(options)->code_page_sizes, \
		    "the size of the code's page"), \
	OPTION_FLAG(0, "transaction", &(options)->transactions, \
		    "why a hardware transaction aborted"), \
	OPTION_CALL('I', "intr-regs", VALUE_ATTACHED, "LIST", set_registers, \
		    &(options)->interrupt_registers, \
		    "the registers at the interrupt (default: all; ? names them)"), \
	OPTION_CALL(0, "user-regs", VALUE_ATTACHED, "LIST", set_registers, \
		    &(options)->user_registers, "the user's registers, likewise"), \
	OPTION_FLAG('P', "period", &(options)->periods, "the period, even if it is fixed"), \
	OPTION_FLAG(0, "running-time", &(options)->running_times, \
		    "with :S, how long each count was enabled, and running"), \
	OPTION_FLAG(0, "sample-identifier", &(options)->identifiers, \
		    "the event's id, even if there is only one"), \
	OPTION_CALL('T', "timestamp", VALUE_NONE, NULL, keep_default, NULL, \
		    "the time, as it always does"), \
	OPTION_FLAG(0, "sample-cpu", &(options)->sample_cpu, "the CPU"), \
	OPTION_FLAG('R', "raw-samples", &(options)->raw_samples, "the event's raw record")
/* clang-format on */

struct error *record_arguments_parse(struct record_arguments *record, const char *name,
				     const struct option *more, struct arguments *arguments)
{
	struct record_options *options = &record->options;
	autofree char *usage = xasprintf("%s [OPTIONS] [--] [COMMAND...]", name);
	unsigned shortest_timed_wait;
	bool as_one_group = false;
	scoped(series_arguments_free) struct series_arguments series = { options };
	const struct option table[] = {
		OPTION_HEADING("What to watch"),
		RECORDED_TARGET_OPTIONS(&options->target),
		OPTION_FLAG(0, "per-thread", &options->target.no_inherit, "the same as -i"),
		CGROUP_OPTION(&options->events),
		OPTION_CALL('D', "delay", VALUE_REQUIRED, "MS", set_delay, options,
			    "turn the events on this long after the start, or only\n"
			    "for ranges such as 10-20,30-40; -1 leaves it to --control"),
		CHANNEL_OPTION(options),

		OPTION_HEADING("Events (default: cycles, or else cpu-clock)"),
		EVENT_OPTIONS(&options->events),
		OPTION_CALL(0, "exclude-perf", VALUE_NONE, NULL, exclude_recorder, &options->events,
			    "leave dwell out of the tracepoints of the -e before it"),
		GROUP_OPTION(&as_one_group),
		RATE_OPTIONS(options),
		OPTION_FLAG(0, "strict-freq", &options->strict_frequency,
			    "fail if the kernel allows fewer than -F asks for"),
		OPTION_FLAG('n', "no-samples", &options->no_samples, "take no samples"),
		OPTION_FLAG('s', "stat", &options->thread_counts,
			    "record each thread's counts, for 'dwell report -T'"),
		OPTION_FLAG(0, "all-user", &options->all_user, "sample only user code"),
		OPTION_FLAG(0, "all-kernel", &options->all_kernel, "sample only the kernel"),
		OPTION_FLAG(0, "off-cpu", &options->off_cpu,
			    "record waits too, for --weight off-cpu and wall; implies -g"),
		OPTION_FLAG(0, "runtime-names", &options->runtime_names,
			    "have Python, Node.js and Java name their functions;\n"
			    "implies --call-graph unwind"),
		OPTION_UNSIGNED(0, "off-cpu-thresh", "MS", &shortest_timed_wait,
				"give each wait this long its own time, as all have"),
		OPTION_CALL(0, "calls", VALUE_REQUIRED, "FUNC,...", add_calls, &options->calls,
			    "time each call of these too, for --weight call-time;\n"
			    "LIB:FUNC is in a library, and A..B a pair of markers"),
		OPTION_FLAG(0, "switch-events", &options->switch_events, "record context switches"),
		OPTION_FLAG(0, "latency", &options->switch_events,
			    "the same, for 'dwell report --latency'"),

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
		SAMPLE_FIELD_OPTIONS(options),
		OPTION_CALL('k', "clockid", VALUE_REQUIRED, "CLOCK", set_clock, options,
			    "the time on this clock (default: monotonic)"),

		OPTION_HEADING("Beside the samples"),
		OPTION_FLAG(0, "data-mmap", &options->data_maps,
			    "record maps of data too (default with -d)"),
		OPTION_FLAG(0, "no-data-mmap", &options->no_data_maps, "not even with -d"),
		RECORDER_OPTIONS(options),

		OPTION_HEADING("Output"),
		OPTION_STRING('o', "output", "FILE", &options->path,
			      "- is standard output (default: that if it is a pipe,\n"
			      "or else perf.data)"),
		OPTION_CALL('z', "compression-level", VALUE_ATTACHED, "LEVEL", set_compression,
			    &options->compression_level, "compress with zstd (default level: 1)"),
		OPTION_CALL(0, "max-size", VALUE_REQUIRED, "SIZE", set_max_size, &options->max_size,
			    "stop at this size, such as 500M"),
		RING_OPTION(options),
		OPTION_FLAG(0, "no-buffering", &options->no_buffering,
			    "write each sample as soon as it is taken"),
		OPTION_FLAG('N', "no-buildid-cache", &options->no_cache,
			    "keep no binaries in the build-id cache"),
		OPTION_FLAG('B', "no-buildid", &options->no_build_ids,
			    "record no build ids either"),
		OPTION_FLAG(0, "buildid-all", &options->caches_all,
			    "keep the binaries of processes with no samples too"),
		OPTION_CALL(0, "buildid-mmap", VALUE_NONE, NULL, keep_default, NULL,
			    "record build ids as files are mapped (the default)"),
		OPTION_FLAG('q', "quiet", &record->is_quiet, "print nothing but errors"),
		OPTION_FLAG(0, "dry-run", &record->is_dry_run, "check the options, and do nothing"),

		SERIES_OPTIONS(&series),
		OPTION_END,
	};

	autofree struct option *own = join_options(table, tuning_options);
	autofree struct option *all = join_options(more, own);

	TRY(options_parse(usage, all, OPERANDS_END_OPTIONS, arguments));
	if (as_one_group)
		events_group_all(&options->events);
	return settle(record, &series);
}

void record_arguments_free(struct record_arguments *record)
{
	events_free(&record->options.events);
	events_free(&record->options.series.triggers);
	vec_free(&record->options.toggles);
	free((char *)record->options.calls);
}
