#include "cli/why_record.h"

#include <pthread.h>

#include "cli/command_arguments.h"
#include "view/trace/events.h"
#include "view/trace/path_events.h"

/*
 * Switches give the times, and samples only say where they went. Each costs the program an
 * interrupt and a copy of its stack, and a round rate would keep step with its timers.
 */
#define CPU_EVENT "cpu-clock/freq=997,name=cpu-clock/"

struct lack_collector {
	pthread_mutex_t lock;
	name_list *lacks;
};

static void collect_lack(void *self, const char *message)
{
	struct lack_collector *collector = self;

	pthread_mutex_lock(&collector->lock);
	vec_push(collector->lacks, xstrdup(message));
	pthread_mutex_unlock(&collector->lock);
}

/* A user who cannot have the calls goes without. */
static struct error *add_events(struct record_options *options)
{
	const struct trace_capture capture = { .only_descriptor_paths = true,
					       .cpus = options->target.cpus };
	struct event_list *list = &options->events;
	struct error *error = trace_add_events(list, &(struct syscall_selection){ 0 }, &capture);

	if (error)
		events_free(list);
	error_free(error);
	vec_each(event, &list->all) {
		event->is_optional = true;
		event->call_graph.mode = CALL_GRAPH_NONE; /* A call that waits has its switch's. */
	}
	TRY(events_parse(list, CPU_EVENT));
	TRY(path_events_fit(options, options->reporter));

	/* Views open on the first event. */
	struct live_event cpu_event = vec_last(&list->all);

	memmove(list->all.items + 1, list->all.items, (list->all.count - 1) * sizeof(cpu_event));
	list->all.items[0] = cpu_event;
	return NULL;
}

static void tell_of_missing_events(const struct recorder *recorder, const struct reporter *reporter)
{
	bool has_wakers = recorder_has_event(recorder, "sched:sched_waking");
	bool has_calls = recorder_has_event(recorder, "raw_syscalls:sys_enter");

	if (!has_wakers || !has_calls)
		report_warning(reporter,
			       "%s were not recorded; that needs root, or CAP_PERFMON and tracefs",
			       has_calls    ? "wakers"
			       : has_wakers ? "calls and files"
					    : "wakers, calls and files");
	if (!recorder_has_event(recorder, "sched:sched_switch") &&
	    !recorder_has_event(recorder, "context-switches"))
		report_warning(reporter, "most waits under 4 ms have no stacks; 'sysctl "
					 "kernel.perf_event_paranoid=1' gives them");
}

struct error *why_record(const struct target_options *target, const char *path,
			 const struct invocation *invocation, struct why_recording *recording)
{
	if (!invocation->arguments.count && !target->pids && !target->tids && !target->all_cpus)
		return error_new("why needs a command, -p PID, -a for every process, or -i FILE");
	if (target->cpus && !target->pids && !target->tids && !target->all_cpus)
		return error_new("-C watches every process on those CPUs, so it needs -a too");

	struct lack_collector collector = { PTHREAD_MUTEX_INITIALIZER, &recording->lacks };
	const struct reporter reporter = { &collector, collect_lack };
	autofree char **command_line = command_line_to_store(invocation);
	struct record_options options = { .target = *target,
					  .workload = invocation->arguments.words,
					  .command_line = command_line,
					  .path = path,
					  .off_cpu = true,
					  .ring_size = recording->ring_size,
					  .calls = recording->calls,
					  .caller_tells_of_gaps = true,
					  .ends_before_signal = true,
					  .reporter = &reporter };
	struct record_summary summary = { 0 };
	struct recorder *recorder = NULL;

	options.runtime_names = !recording->no_runtime_names && target_is_only_command(target);
	options.target.descendants |= target->pids && !target->no_inherit;

	struct error *error = add_events(&options) ?: recorder_open(&options, &recorder);

	if (!error) {
		tell_of_missing_events(recorder, &reporter);
		error = recorder_run(recorder, &summary);
	}
	recording->path = summary.is_written ? xstrdup(summary.other_path ?: path) : NULL;
	recording->runtimes = summary.runtimes ? xstrdup(summary.runtimes) : NULL;
	recording->status = summary.status;
	recorder_close(recorder);
	events_free(&options.events);
	return error;
}

void why_recording_free(struct why_recording *recording)
{
	free(recording->path);
	free(recording->runtimes);
	names_free(&recording->lacks);
}
