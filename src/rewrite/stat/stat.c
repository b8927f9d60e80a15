#include "rewrite/stat/stat.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/attach.h"
#include "capture/event_spread.h"
#include "capture/host_description.h"
#include "rewrite/stat/output.h"
#include "rewrite/stat/topology.h"

#define NEVER UINT64_MAX
/* Nothing tells of the end of a process that is not a child, so it is looked for this often. */
#define TARGET_CHECK_PERIOD (50 * NS_PER_MS)

struct counting {
	struct counting_options *options;
	struct run_signals *signals;
	struct control *control;
	struct workload workload;
	struct target target;
	struct counting_tally tally;
	struct stat_output output;
	struct outbuf records;

	unsigned runs_done;
	uint64_t earlier_time; /* that those runs took */
	uint64_t start, read_time;
	uint64_t off_time; /* of this run up to `read_time`, with every event turned off */
	bool is_stopped;   /* by a signal or a command */
};

static uint64_t now(void)
{
	return machine_time(CLOCK_MONOTONIC);
}

static uint64_t later(uint64_t time, unsigned milliseconds)
{
	return milliseconds ? time + milliseconds * NS_PER_MS : NEVER;
}

/*
 * Returns true if the workload, or all counting, is over; and false if the deadline came first, or
 * input on `wake_fd`, which may be -1.
 */
static bool wait_for_end(struct counting *counting, struct workload *workload, uint64_t deadline,
			 int wake_fd)
{
	struct pollfd polled[] = { { counting->signals->fd, POLLIN }, { wake_fd, POLLIN } };
	bool watches_tasks = !workload->pid && counting->target.kind == TARGET_TASKS &&
			     !counting->options->target.all_cpus;

	for (;;) {
		counting->is_stopped |= run_signals_take(counting->signals) != 0;
		if (counting->is_stopped || workload_has_ended(workload) ||
		    (watches_tasks && target_has_ended(&counting->target)))
			return true;

		uint64_t time = now();

		if (time >= deadline || polled[1].revents)
			return false;

		uint64_t pause = MIN(deadline - time, watches_tasks ? TARGET_CHECK_PERIOD : NEVER);
		struct timespec timeout = { (time_t)(pause / NS_PER_SECOND),
					    (long)(pause % NS_PER_SECOND) };

		ppoll(polled, ARRAY_SIZE(polled),
		      deadline == NEVER && !watches_tasks ? NULL : &timeout, NULL);
	}
}

static struct error *run_shell(struct counting *counting, const char *command)
{
	if (!command)
		return NULL;

	autofree char *text = xstrdup(command);
	char shell[] = "/bin/sh", option[] = "-c";
	char *words[] = { shell, option, text, NULL };
	struct workload workload = { 0 };
	struct error *error = workload_hold(&workload, words, counting->signals,
					    workload_usual_streams(counting->options->pipe))
				      ?: workload_start(&workload);

	if (!error)
		wait_for_end(counting, &workload, NEVER, -1);
	workload_finish(&workload, counting->signals);
	if (!error && workload.status && !counting->is_stopped)
		return error_new("'%s' failed with status %d", command, workload.status);
	return error;
}

/* Only a workload is new in each run: any other target must keep its place in the maps. */
static struct error *find_target(struct counting *counting)
{
	const struct counting_options *options = counting->options;

	if (counting->runs_done && counting->target.kind != TARGET_WORKLOAD)
		return NULL;
	target_free(&counting->target);
	if (options->aggregation == AGGREGATE_BY_THREAD && options->target.all_cpus) {
		counting_target_all_threads(&counting->target);
		return NULL;
	}

	struct error *error =
		target_resolve(&options->target, counting->workload.pid, false, &counting->target);

	/* Only a CPU that is not online leaves the list filled. Scripts match perf's words. */
	return error && counting->target.cpus.count
		       ? error_wrap(error, "No supported events found on those CPUs")
		       : error;
}

/* The printer would find this out only once the workload had run. */
static struct error *check_caches(const struct counting *counting)
{
	enum aggregation aggregation = counting->options->aggregation;

	if (!aggregation_is_by_cache(aggregation))
		return NULL;

	unsigned level = aggregation_cache_level(aggregation) ?: 1;

	vec_each(cpu, &counting->target.cpus)
		if (cpu_cache_levels(*cpu) < level)
			return error_new("the kernel tells of no L%u cache for CPU %d", level,
					 *cpu);
	return NULL;
}

/* It is still held, under dwell's own name. */
static void name_workload(struct counting *counting)
{
	const struct workload *workload = &counting->workload;

	vec_each(thread, &counting->target.threads)
		if (thread->tid == workload->pid)
			snprintf(thread->comm, sizeof(thread->comm), "%s",
				 basename(workload->name));
}

/* Running tasks keep their events from run to run, as the threads that they start inherit those. */
static bool keeps_events_open(const struct counting *counting)
{
	return counting->target.kind == TARGET_TASKS;
}

static struct error *open_counters(struct counting *counting)
{
	struct counting_options *options = counting->options;
	struct residence *residence = &counting->tally.residence;
	const struct attached_events sets[] = { { &options->events, &counting->target.cpus },
						{ &residence->clocks, &residence->target.cpus } };

	TRY(counting_open(&options->events, &counting->target, !options->delay_ms,
			  &counting->tally));
	TRY(attach_complete(&counting->target, sets, ARRAY_SIZE(sets), options->reporter));
	residence->target.threads = counting->target.threads;
	return NULL;
}

static struct error *prepare_run(struct counting *counting)
{
	struct counting_options *options = counting->options;

	counting->workload = (struct workload){ 0 };
	if (options->syncs)
		sync();
	if (options->workload[0])
		TRY(workload_hold(&counting->workload, options->workload, counting->signals,
				  workload_usual_streams(options->pipe)));
	if (counting->runs_done && keeps_events_open(counting))
		return NULL;
	TRY(find_target(counting));
	TRY(check_caches(counting));
	name_workload(counting);
	events_fit_to_cpus(&options->events, &counting->target.cpus);
	counting_prepare(&options->events);
	if (!options->times_only)
		TRY(open_counters(counting));
	return counting->runs_done
		       ? NULL
		       : stat_output_open(&counting->output, options, &counting->target);
}

static struct error *replace_earlier_output(struct counting *counting)
{
	const struct sink *log = counting->options->old_log;

	if (log && ftruncate(log->fd, 0))
		return error_errno("cannot write %s", log->name);
	return record_output_publish(&counting->output.recording);
}

static struct error *start_run(struct counting *counting)
{
	struct counting_options *options = counting->options;

	vec_each(event, &options->events.all)
		event->is_off = false;
	if (options->delay_ms == DELAY_UNTIL_ENABLED)
		control_start_disabled(counting->control, &options->events);
	counting->off_time = 0;
	counting->start = counting->read_time = now();
	if (!options->delay_ms && counting->target.kind != TARGET_WORKLOAD)
		counting_enable(&options->events, &counting->tally);
	TRY(workload_start(&counting->workload));
	if (!counting->runs_done)
		TRY(replace_earlier_output(counting));
	if (!options->delay_ms || options->delay_ms == DELAY_UNTIL_ENABLED)
		return NULL;

	bool is_over = wait_for_end(counting, &counting->workload,
				    later(counting->start, options->delay_ms), -1);

	counting->start = counting->read_time = now();
	if (!is_over)
		counting_enable(&options->events, &counting->tally);
	return NULL;
}

static struct error *read_counters(struct counting *counting)
{
	const struct event_list *events = &counting->options->events;
	uint64_t time = now();

	if (events_all_off(events->all.items, events->all.count))
		counting->off_time += time - counting->read_time;
	counting->read_time = time;
	return counting_read(events, &counting->target, &counting->tally);
}

static uint64_t time_counted(const struct counting *counting)
{
	return counting->read_time - counting->start - counting->off_time;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct error *write_round(struct counting *counting)
{
	const struct workload *workload = &counting->workload;
	const struct counter_round_end end = {
		/* Intervals are told by the clock; a whole run is set against its counts. */
		.time = counting->earlier_time + time_counted(counting) +
			(counting->options->interval_ms ? counting->off_time : 0),
		.is_final = !counting->options->interval_ms,
		.has_usage = counting->target.kind == TARGET_WORKLOAD && workload->has_ended,
		.user_time = nanoseconds(workload->usage.ru_utime),
		.system_time = nanoseconds(workload->usage.ru_stime),
	};
	const uint64_t times[TOOL_COUNT] = {
		[TOOL_DURATION] = time_counted(counting),
		[TOOL_USER_TIME] = end.user_time,
		[TOOL_SYSTEM_TIME] = end.system_time,
	};

	counting_set_times(&counting->options->events, times, &counting->tally);
	counting_encode(&counting->options->events, &counting->target, &counting->tally,
			&counting->records);
	encode_counter_round_end(&counting->records, &end);
	return stat_output_write(&counting->output, &counting->records);
}

/* Intervals end on a fixed grid, so lateness does not add up. */
static uint64_t next_interval_end(const struct counting *counting)
{
	uint64_t length = counting->options->interval_ms * NS_PER_MS, time = now();

	return length ? time + length - (time - counting->start) % length : NEVER;
}

/* As in perf, an interval ends here, so that none is partly counted. */
static struct error *switch_events(struct counting *counting, const struct control_command *command)
{
	struct event_list *events = &counting->options->events;

	TRY(read_counters(counting));
	if (control_choose(command, events->all.items, events->all.count))
		counting_switch(events, &counting->tally);
	if (command->verb == CONTROL_DISABLE) { /* They have counted until now. */
		counting->read_time = now();
		TRY(read_counters(counting));
	}
	return counting->options->interval_ms ? write_round(counting) : NULL;
}

static struct error *obey_control(struct counting *counting)
{
	const struct event_list *events = &counting->options->events;
	struct control_command command;

	if (!control_take(counting->control, events, events->all.count, &command))
		return NULL;
	if (command.verb == CONTROL_STOP)
		counting->is_stopped = true;
	else if (command.verb != CONTROL_SNAPSHOT)
		TRY(switch_events(counting, &command));
	control_acknowledge(counting->control, &command);
	return NULL;
}

/* Writes every round of a run but its last. */
static struct error *count_until_end(struct counting *counting)
{
	const struct counting_options *options = counting->options;
	uint64_t timeout = later(counting->start, options->timeout_ms);
	uint64_t deadline = next_interval_end(counting), intervals = 0;

	while (!wait_for_end(counting, &counting->workload, MIN(deadline, timeout),
			     control_fd(counting->control))) {
		if (now() < MIN(deadline, timeout)) {
			TRY(obey_control(counting));
			continue;
		}
		if (timeout <= deadline || ++intervals == options->interval_count)
			break;
		TRY(read_counters(counting));
		TRY(write_round(counting));
		deadline = next_interval_end(counting);
	}
	counting_disable(&options->events, &counting->tally);
	return read_counters(counting);
}

static struct error *count_run(struct counting *counting)
{
	struct counting_options *options = counting->options;
	struct error *error =
		prepare_run(counting) ?: start_run(counting) ?: count_until_end(counting);

	if (error && error->code != EPIPE && !counting->is_stopped &&
	    (options->path || options->pipe))
		workload_let_run(&counting->workload, counting->signals, error, options->reporter);
	workload_finish(&counting->workload, counting->signals);
	/* A run that was cut short would spoil the mean of those that were not. */
	if (!error && !(counting->is_stopped && counting->runs_done && options->runs))
		error = write_round(counting);
	if (!keeps_events_open(counting))
		events_close(&options->events);
	counting_end_run(&options->events, &counting->tally);
	counting->earlier_time += time_counted(counting);
	counting->runs_done++;
	return error;
}

static struct error *count_runs(struct counting *counting)
{
	const struct counting_options *options = counting->options;

	while (!counting->is_stopped && (!options->runs || counting->runs_done < options->runs)) {
		TRY(run_shell(counting, options->before));
		if (counting->is_stopped)
			break;
		TRY(count_run(counting));

		/* What was to follow a run also follows one that was stopped. */
		bool was_stopped = counting->is_stopped;

		counting->is_stopped = false;
		TRY(run_shell(counting, options->after));
		counting->is_stopped |= was_stopped;
	}
	return counting->runs_done ? NULL : error_new("stopped before counting began");
}

struct error *count_live(struct counting_options *options, struct run_signals *signals,
			 struct control *control, struct counting_summary *summary)
{
	struct counting counting = { options, signals, control };
	struct error *error = count_runs(&counting);

	*summary = (struct counting_summary){ counting.workload.status, counting.workload.signal };
	error = error_first(error, stat_output_close(&counting.output));
	outbuf_free(&counting.records);
	counting_tally_free(&counting.tally);
	target_free(&counting.target);
	return error;
}
