#include "rewrite/record/record.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/files.h"
#include "capture/attach.h"
#include "capture/cgroups.h"
#include "capture/host_description.h"
#include "capture/workload.h"
#include "rewrite/record/drain.h"
#include "rewrite/record/drain_priority.h"
#include "rewrite/record/kernel.h"
#include "rewrite/record/pauses.h"
#include "rewrite/record/probe_cost.h"
#include "rewrite/record/series.h"

enum {
	/* The longest that a record waits in a ring, and so what a killed recorder loses. */
	ROUND_MS = 200,
	LOW_LATENCY_ROUND_MS = 25, /* It takes two rounds to reach a reader's output. */
	SNAPSHOT_ROUND_MS = 10,
	SIGNAL_LOOK_MS = 10,
	LONGEST_RING_LOOK_MS = 20,
	RING_BYTES_PER_LOOK_MS = 8 << 20, /* twice what copies of stacks can fill */
};

/* The first entries of what is polled; the rings of tracking, samples and paths follow. */
enum {
	POLL_SIGNALS,
	POLL_OUTPUT,
	POLL_CONTROL,
	POLL_SERIES,
	POLL_RINGS
};

struct recorder {
	struct record_options options;
	struct run_signals signals;
	struct control control;
	struct workload workload;
	struct runtime_support support;
	struct outbuf runtimes_account;
	struct recorded_events events;
	struct record_output output;
	struct series *series;	  /* or NULL */
	struct cache_store cache; /* with no root if there is none */
	struct mapped_files *files;
	struct drain drain;

	VEC(struct pollfd) polled;
	uint64_t enable_time; /* UINT64_MAX once the sampling events run */
	uint64_t start_ms;
	size_t toggles_done;
	uint64_t wakeups, elapsed;
	bool owes_snapshot; /* to --control, whose next command waits for that */
	bool should_stop, was_interrupted, has_lost_reader;
};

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

static uint64_t now_ms(void)
{
	return machine_time(CLOCK_MONOTONIC) / NS_PER_MS;
}

/* Unless the workload's exec does it. */
static struct error *start_sampling(struct recorder *recorder)
{
	attach_enable(&recorder->events.sampling, &recorder->events.target);
	attach_enable(&recorder->events.anchors.inherited, &recorder->events.target);
	series_start_watching(recorder->series);
	return drain_start_marks(&recorder->drain);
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
		TRY(start_sampling(recorder));
	if (delay_ms == DELAY_UNTIL_ENABLED)
		TRY(pauses_start_disabled(&recorder->drain, &recorder->control));
	TRY(workload_start(&recorder->workload));
	recorder->start_ms = now_ms();
	if (!delay_ms) {
		schedstat_start(&recorder->drain.schedstat, &recorder->events);
		series_start_watching(recorder->series);
	}
	recorder->enable_time =
		delay_ms && delay_ms != DELAY_UNTIL_ENABLED ? now_ms() + delay_ms : UINT64_MAX;
	return series_start(recorder->series) ?: record_output_publish(&recorder->output);
}

/*
 * A ring that woke the recorder would do so at a call's entry, whose stack is what fills it, and
 * the recorder would take the CPU inside that call. So those rings are looked at by the clock.
 */
static bool polls_sample_rings(const struct recorder *recorder)
{
	return !recorder->options.calls;
}

static uint64_t ring_look_ms(const struct recorded_events *events)
{
	uint64_t ms = LONGEST_RING_LOOK_MS;

	vec_each(ring, &events->sample_rings)
		ms = MIN(ms, MAX(ring->size / RING_BYTES_PER_LOOK_MS, 1));
	return ms;
}

static bool any_sample_ring_is_filling(const struct recorded_events *events)
{
	vec_each(ring, &events->sample_rings)
		if (ring_head(ring) - ring_tail(ring) >=
		    events->sampling.all.items->attr.wakeup_watermark)
			return true;
	return false;
}

static void list_descriptors(struct recorder *recorder)
{
	vec_push(&recorder->polled, (struct pollfd){ recorder->signals.fd, POLLIN });
	/* A pipe whose reader has gone gives POLLERR. */
	vec_push(&recorder->polled, (struct pollfd){ recorder->output.sink->fd });
	vec_push(&recorder->polled, (struct pollfd){ control_fd(&recorder->control), POLLIN });
	vec_push(&recorder->polled, (struct pollfd){ series_fd(recorder->series), POLLIN });
	vec_each(ring, &recorder->events.tracking_rings)
		vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
	if (polls_sample_rings(recorder))
		vec_each(ring, &recorder->events.sample_rings)
			vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
	vec_each(ring, &recorder->events.paths.rings)
		vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
}

/* Returns whether any ring is ready, and sets `*is_live` if any still has a thread to hear from. */
static bool review_rings(ring_list *rings, struct pollfd *polled, bool *is_live)
{
	bool is_ready = false;

	vec_each(ring, rings) {
		is_ready |= polled->revents & POLLIN;
		if (polled->revents & (POLLHUP | POLLERR))
			ring_next_fd(ring);
		polled->fd = ring_fd(ring);
		*is_live |= polled++->fd >= 0;
	}
	return is_ready;
}

/* Waits until `deadline` at most, and returns whether a ring of samples is filling. */
static bool wait_until(struct recorder *recorder, uint64_t deadline)
{
	struct recorded_events *events = &recorder->events;
	struct pollfd *polled = recorder->polled.items;
	uint64_t now = now_ms();
	bool is_live = false;

	if (poll(polled, recorder->polled.count, (int)(deadline - MIN(now, deadline))) <= 0)
		return false;
	review_rings(&events->tracking_rings, polled + POLL_RINGS, &is_live);

	bool is_filling =
		polls_sample_rings(recorder) &&
		review_rings(&events->sample_rings,
			     polled + POLL_RINGS + events->tracking_rings.count, &is_live);

	/* These never hang up, and so say nothing of whether the target lives. */
	for (size_t i = 1; i <= events->paths.rings.count; i++)
		is_filling |= polled[recorder->polled.count - i].revents & POLLIN;
	if (polled[POLL_SIGNALS].revents) {
		recorder->was_interrupted = run_signals_take(&recorder->signals);
		signal_cut_look(&recorder->drain.cut, recorder->was_interrupted);
		if (!recorder->drain.cut.time)
			schedstat_read_last(&recorder->drain.schedstat,
					    (uint32_t)recorder->workload.pid);
		recorder->should_stop =
			recorder->was_interrupted || workload_has_ended(&recorder->workload);
	}
	if (polled[POLL_SERIES].revents)
		series_take_signal(recorder->series);
	if (!is_live && events->target.kind == TARGET_TASKS)
		recorder->should_stop = true;
	recorder->has_lost_reader = polled[POLL_OUTPUT].revents;
	return is_filling;
}

static struct error *start_late(struct recorder *recorder)
{
	TRY(start_sampling(recorder));
	schedstat_start(&recorder->drain.schedstat, &recorder->events);
	recorder->enable_time = UINT64_MAX;
	return NULL;
}

static struct error *switch_events(struct recorder *recorder, const struct control_command *command)
{
	bool resumes;

	TRY(pauses_obey(&recorder->drain, command, recorder->enable_time != UINT64_MAX, &resumes));
	return resumes ? start_late(recorder) : NULL;
}

static uint64_t next_toggle_time(const struct recorder *recorder)
{
	const toggle_times *times = &recorder->options.toggles;

	return recorder->toggles_done < times->count
		       ? recorder->start_ms + times->items[recorder->toggles_done]
		       : UINT64_MAX;
}

static struct error *toggle_events(struct recorder *recorder)
{
	const struct control_command command = { recorder->toggles_done++ % 2 ? CONTROL_DISABLE
									      : CONTROL_ENABLE };

	TRY(switch_events(recorder, &command));
	control_tell(&recorder->control, &command);
	return NULL;
}

static struct error *obey_control(struct recorder *recorder)
{
	struct pollfd *polled = &recorder->polled.items[POLL_CONTROL];
	struct control_command command;
	bool has_command =
		polled->revents && control_take(&recorder->control, &recorder->events.sampling,
						recorder->events.listed, &command);

	if (has_command && command.verb == CONTROL_SNAPSHOT && recorder->series) {
		series_snapshot(recorder->series);
		recorder->owes_snapshot = true;
		has_command = false;
	} else if (recorder->owes_snapshot && !series_is_waiting(recorder->series)) {
		control_acknowledge(&recorder->control,
				    &(struct control_command){ CONTROL_SNAPSHOT });
		recorder->owes_snapshot = false;
	}
	*polled = (struct pollfd){ recorder->owes_snapshot ? -1 : control_fd(&recorder->control),
				   POLLIN };
	if (!has_command)
		return NULL;
	if (command.verb == CONTROL_STOP)
		recorder->should_stop = true;
	else if (command.verb == CONTROL_SNAPSHOT)
		TRY(drain_round(&recorder->drain));
	else
		TRY(switch_events(recorder, &command));
	control_acknowledge(&recorder->control, &command);
	return NULL;
}

/* A JVM's interpreted methods can be named only while it lives. */
static unsigned round_period(const struct recorder *recorder)
{
	return recorder->options.low_latency || recorder->drain.runtimes.has_run[RUNTIME_JAVA]
		       ? LOW_LATENCY_ROUND_MS
		       : ROUND_MS;
}

static struct error *follow(struct recorder *recorder)
{
	uint64_t round_time = now_ms() + round_period(recorder);

	ask_for_short_turns();
	list_descriptors(recorder);
	while (!recorder->should_stop && !recorder->drain.is_full) {
		uint64_t context_wait = context_poll(&recorder->drain.context);
		uint64_t schedstat_wait = schedstat_poll(&recorder->drain.schedstat);
		uint64_t poll_time = MIN(context_wait, schedstat_wait) + now_ms();
		uint64_t deadline = MIN(round_time, recorder->enable_time);

		deadline = MIN(deadline, next_toggle_time(recorder));
		signal_cut_look(&recorder->drain.cut, false);
		if (recorder->drain.cut.events)
			deadline = MIN(deadline, now_ms() + SIGNAL_LOOK_MS);
		if (!polls_sample_rings(recorder))
			deadline = MIN(deadline, now_ms() + ring_look_ms(&recorder->events));

		bool is_filling = wait_until(recorder, MIN(deadline, poll_time)) ||
				  (!polls_sample_rings(recorder) &&
				   any_sample_ring_is_filling(&recorder->events));
		uint64_t now = now_ms();

		if (recorder->has_lost_reader) {
			errno = EPIPE;
			return error_errno("cannot write %s", recorder->output.sink->name);
		}
		if (recorder->was_interrupted && recorder->drain.cut.time)
			break; /* before the poller hears of what the signal did */
		if (now >= recorder->enable_time)
			TRY(start_late(recorder));
		if (now >= next_toggle_time(recorder))
			TRY(toggle_events(recorder));
		TRY(obey_control(recorder));
		recorder->wakeups += is_filling;
		if (is_filling || now >= round_time) {
			TRY(drain_round(&recorder->drain));
			TRY(series_end_round(recorder->series, &recorder->drain,
					     recorder->wakeups));
			round_time = now + round_period(recorder);
		} else {
			TRY(drain_tracking(&recorder->drain));
		}
		if (series_wants_rounds(recorder->series))
			round_time = MIN(round_time, now + SNAPSHOT_ROUND_MS);
		if (recorder->drain.owes_names)
			round_time = now;
	}
	return NULL;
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
	struct error *error = follow(recorder);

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
