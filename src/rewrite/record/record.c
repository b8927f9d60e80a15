#include "rewrite/record/record.h"

#include <unistd.h>

#include "base/files.h"
#include "capture/attach.h"
#include "capture/cgroups.h"
#include "capture/host_description.h"
#include "rewrite/record/drain_priority.h"
#include "rewrite/record/kernel.h"
#include "rewrite/record/pauses.h"
#include "rewrite/record/probe_cost.h"
#include "rewrite/record/record_loop.h"

static struct error *hold_workload(struct recorder *recorder, bool takes_stdout)
{
	const struct record_options *options = &recorder->options;
	struct runtime_support *support = &recorder->support;

	if (options->runtime_names)
		runtime_support_plan(support, options->workload);
	return workload_hold_with(&recorder->workload, support->words.items ?: options->workload,
				  support->settings.items, &recorder->signals,
				  options->workload_streams
					  ?: workload_usual_streams(takes_stdout));
}

struct error *recorder_open(struct record_options *options, struct recorder **result)
{
	struct recorder *recorder = *result = xcalloc(1, sizeof(*recorder));
	bool takes_stdout = !options->path && options->pipe && options->pipe->fd == STDOUT_FILENO;

	recorder->options = *options;
	options->events = (struct event_list){ 0 };
	options->series.triggers = (struct event_list){ 0 };
	options = &recorder->options;
	TRY(control_open(&recorder->control, &options->control, options->reporter));
	/* Opening a FIFO waits for its reader, and Ctrl-C must be able to end that. */
	if (!series_is_wanted(&options->series))
		TRY(record_output_open(&recorder->output, options));
	TRY(run_signals_open(&recorder->signals));
	if (series_is_wanted(&options->series))
		TRY(series_open(options, &recorder->events, &recorder->output, &recorder->series));
	if (options->workload && options->workload[0])
		TRY(hold_workload(recorder, takes_stdout));
	allow_more_descriptors(); /* One is held for each mapped file. */
	TRY(recorded_events_open(&recorder->events, options, recorder->workload.pid));
	if (options->lists_attrs)
		options->control.list_events(recorder->events.sampling.all.items,
					     recorder->events.listed, 'v');
	return series_map_triggers(recorder->series);
}

bool recorder_has_event(const struct recorder *recorder, const char *name)
{
	vec_each(event, &recorder->events.sampling.all)
		if (!strcmp(event->tracepoint ?: event->name, name))
			return true;
	return false;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	workload_finish(&recorder->workload, &recorder->signals);
	drain_free(&recorder->drain);
	series_close(recorder->series);
	cache_store_close(&recorder->cache);
	record_output_close(&recorder->output);
	recorded_events_close(&recorder->events);
	events_free(&recorder->options.events);
	events_free(&recorder->options.series.triggers);
	run_signals_close(&recorder->signals);
	control_close(&recorder->control);
	runtime_support_free(&recorder->support);
	outbuf_free(&recorder->runtimes_account);
	vec_free(&recorder->polled);
	free(recorder);
}

static struct cache_store *open_cache(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	autofree char *root = cache_default_root();

	if (options->no_cache || options->no_build_ids)
		return NULL;

	struct error *error = root ? cache_store_open(&recorder->cache, root, CACHE_LIMIT)
				   : error_new("neither HOME nor PERF_BUILDID_DIR is set");

	if (error)
		report_warning(options->reporter,
			       "no binaries will be kept in the build-id cache: %s",
			       error->message);
	error_free(error);
	return recorder->cache.root ? &recorder->cache : NULL;
}

static struct error *write_start(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	struct recorded_events *events = &recorder->events;
	struct writer *writer = recorder->output.writer;
	scoped(outbuf_free) struct outbuf maps = { 0 };
	struct kernel_recording kernel = { .writer = options->no_build_ids ? NULL : writer,
					   .cache = open_cache(recorder),
					   .reporter = options->reporter,
					   .sample_type = recorded_sample_type(events),
					   .maps = &maps };

	TRY(recorded_events_describe(events, writer));
	machine_describe(writer, options->command_line);

	clockid_t clock = events->sampling.all.items->attr.clockid;
	uint64_t wall_time = machine_describe_clock(writer, clock);

	if (recorded_events_watch_kernel(events))
		record_kernel(&kernel);
	record_vdso(&kernel);
	TRY(writer_begin(writer));
	if (!options->no_build_ids)
		recorder->files = mapped_files_new(writer, kernel.cache, options->reporter);
	mapped_files_use_clock(recorder->files, clock);
	mapped_files_use_wall_time(recorder->files, wall_time);
	drain_init(&recorder->drain, events, &recorder->output, recorder->files);
	if (options->runtime_names)
		runtime_files_init(&recorder->drain.runtimes, &recorder->support,
				   recorder->workload.pid);
	return drain_side_records(&recorder->drain, &maps);
}

/* Tracking starts first, so that nothing falls between what /proc shows and what it tells. */
static struct error *write_running_tasks(struct recorder *recorder)
{
	const struct recorded_events *events = &recorder->events;
	scoped(outbuf_free) struct outbuf records = { 0 };

	if (events->target.kind != TARGET_WORKLOAD)
		attach_enable(&events->tracking, &events->tracked);
	if (recorder->options.cgroups)
		TRY(describe_cgroups(&records, recorded_sample_type(events)));
	if (events->target.kind != TARGET_WORKLOAD)
		return drain_side_records(&recorder->drain, &records)
			       ?: drain_running_processes(&recorder->drain);
	describe_thread(&records, events->target.threads.items, recorded_sample_type(events));
	if (recorder->options.namespaces)
		describe_namespaces(&records, recorder->workload.pid, 0,
				    recorded_sample_type(events));
	return drain_side_records(&recorder->drain, &records);
}

/* Nothing replaces the previous recording until all that can fail to start has started. */
static struct error *start(struct recorder *recorder)
{
	struct writer *writer = recorder->output.writer;
	unsigned delay_ms = recorder->options.delay_ms;

	if (recorder->options.realtime_priority)
		TRY(run_in_real_time(recorder->options.realtime_priority));
	TRY(write_start(recorder));
	TRY(write_running_tasks(recorder));
	TRY(drain_flush(&recorder->drain));
	/* Left to the first sample, this holds the unwinder up for longer than the rings last. */
	if (recorder->drain.queue)
		sample_unwinder_load_kernel(recorder->drain.unwinder);
	TRY(writer_record(writer, RECORD_FINISHED_INIT, 0, NULL, 0));
	TRY(writer_flush(writer));
	if (recorder->drain.is_full)
		return record_output_no_room(&recorder->output);
	if (!delay_ms && recorder->events.target.kind != TARGET_WORKLOAD)
		TRY(recorder_start_sampling(recorder));
	if (delay_ms == DELAY_UNTIL_ENABLED)
		TRY(pauses_start_disabled(&recorder->drain, &recorder->control));
	TRY(workload_start(&recorder->workload));
	recorder->start_ms = monotonic_ms();
	if (!delay_ms) {
		schedstat_start(&recorder->drain.schedstat, &recorder->events);
		series_start_watching(recorder->series);
	}
	recorder->enable_time = delay_ms && delay_ms != DELAY_UNTIL_ENABLED
					? monotonic_ms() + delay_ms
					: UINT64_MAX;
	return series_start(recorder->series) ?: record_output_publish(&recorder->output);
}

static void describe_sample_times(struct recorder *recorder)
{
	const struct drain *drain = &recorder->drain;

	writer_set_sample_times(recorder->output.writer, drain->samples ? drain->first_time : 0,
				MIN(drain->last_time, drain->cut.time ?: UINT64_MAX));
}

static void end_workload(struct recorder *recorder)
{
	if (recorder->options.ends_before_signal && !recorder->workload.is_left)
		workload_finish_or_leave(&recorder->workload, &recorder->signals,
					 recorder->options.reporter);
	workload_finish(&recorder->workload, &recorder->signals);
}

static struct error *record_until_stopped(struct recorder *recorder)
{
	struct drain *drain = &recorder->drain;

	/* Copies of stacks can fill the rings in less time than a busy disk holds up a write. */
	if (drain->queue && recorder->output.is_published)
		writer_start_thread(recorder->output.writer);
	describe_sample_times(recorder); /* so that its room is counted */

	uint64_t start_time = machine_time(CLOCK_MONOTONIC);
	struct error *error = recorder_follow(recorder);

	recorder->elapsed = machine_time(CLOCK_MONOTONIC) - start_time;
	if (drain->cut.time)
		schedstat_finish_at(&drain->schedstat, drain->cut.time);
	else
		schedstat_finish(&drain->schedstat);
	events_disable(&recorder->events.sampling);
	events_disable(&recorder->events.tracking);
	events_disable(&recorder->events.anchors.inherited);
	series_stop_watching(recorder->series);
	if (!error)
		error = drain_round(drain);
	if (!error && recorder->enable_time == UINT64_MAX)
		error = drain_end_mark(drain);
	/* What was lost after a limit was reached would not have been recorded anyway. */
	if (!error && !drain->is_full)
		error = drain_thread_counts(drain) ?: drain_losses(drain);
	/* Java writes its map as it exits, which must come before the last names are taken. */
	if (!error && recorder->should_stop && drain->runtimes.has_run[RUNTIME_JAVA]) {
		error = drain_flush(drain);
		end_workload(recorder);
	}
	error = error_first(error, drain_finish(drain));
	describe_sample_times(recorder);
	return error_first(error, writer_finish(recorder->output.writer));
}

static void warn_of_losses(const struct recorder *recorder)
{
	const struct reporter *reporter = recorder->options.reporter;
	const struct drain *drain = &recorder->drain;

	/* Whoever reads a live recording tells of them. */
	if (recorder->options.low_latency || recorder->options.series.viewer ||
	    recorder->options.caller_tells_of_gaps)
		return;
	if (drain->lost.samples)
		report_warning(
			reporter,
			"%" PRIu64 " events were lost, and %" PRIu64
			" samples kept, because the buffers filled or the rate was too high; "
			"use a larger -m, or record less",
			drain->lost.samples, drain->samples);
	if (drain->lost.switches)
		report_warning(reporter,
			       "%" PRIu64 " records of switches were lost; use a larger -m",
			       drain->lost.switches);
	if (drain->lost.names)
		report_warning(reporter,
			       "%" PRIu64 " records of maps and threads were lost, as dwell fell "
			       "behind, so the samples of that time will have no names",
			       drain->lost.names);
}

static struct error *explain_early_end(const struct recorder *recorder)
{
	const struct record_output *output =
		recorder->series ? series_last_output(recorder->series) : &recorder->output;

	if (!recorder->drain.is_full)
		return NULL;
	if (output->limit != LIMIT_MAX_SIZE)
		return error_new("the recording was stopped early, and %s is whole up to there: %s",
				 output->sink->name, record_output_limit_cause(output));
	report_warning(recorder->options.reporter, "the recording was stopped at --max-size");
	return NULL;
}

static void summarize(const struct recorder *recorder, struct record_summary *summary)
{
	struct writer_totals totals = writer_totals(recorder->output.writer);

	summary->size = totals.size;
	summary->samples = recorder->drain.samples;
	summary->late_samples = recorder->drain.late_samples;
	summary->wakeups = recorder->wakeups + 1; /* the last round */
	summary->before_compression = totals.before_compression;
	summary->after_compression = totals.after_compression;
}

/* The earlier files of a series lack the names that came late. */
static void finish_runtimes(struct recorder *recorder, bool is_whole,
			    struct record_summary *summary)
{
	struct outbuf *account = &recorder->runtimes_account;

	runtime_files_finish(&recorder->drain.runtimes,
			     is_whole && !recorder->series && !recorder->drain.late_samples &&
				     events_are_unwound(&recorder->events),
			     account);
	summary->runtimes = account->size ? outbuf_string(account) : NULL;
}

struct error *recorder_run(struct recorder *recorder, struct record_summary *summary)
{
	struct error *error = start(recorder);
	bool has_started = !error;

	*summary = (struct record_summary){ .is_written = has_started };
	if (!error) {
		error = record_until_stopped(recorder);
		summarize(recorder, summary);
		if (recorder->series)
			error = error_first(series_finish(recorder->series, summary), error);
		error = error ?: explain_early_end(recorder);
	}
	if (!recorder->options.low_latency) {
		error = explain_lost_reader(error);
		if (error && has_started && !recorder->should_stop)
			workload_let_run(&recorder->workload, &recorder->signals, error,
					 recorder->options.reporter);
	}
	end_workload(recorder);
	finish_runtimes(recorder, !error, summary);
	error_free(drain_finish(&recorder->drain)); /* if it never started */
	mapped_files_finish(recorder->files);

	struct error *displacement = record_output_keep(&recorder->output);

	if (recorder->output.is_renamed)
		summary->other_path = recorder->output.sink->name;
	else if (displacement)
		summary->is_written = false;
	error = error_first(displacement, error);
	warn_of_losses(recorder);
	warn_of_probe_cost(&recorder->events, recorder->elapsed);
	summary->status = recorder->workload.status;
	summary->was_interrupted = recorder->was_interrupted;
	return error;
}
