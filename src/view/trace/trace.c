#include "view/trace/trace.h"

#include <math.h>

#include "analysis/syscalls/syscall_events.h"
#include "model/event_switch.h"
#include "pipeline/pipeline.h"
#include "view/trace/events.h"
#include "view/trace/line_queue.h"

enum call_choice {
	UNDECIDED,
	CHOSEN,
	PASSED_OVER
};

struct trace {
	struct syscall_sink calls;
	const struct trace_options *options;
	const struct session *session;
	const struct filter *filter;
	const struct sink *output;

	uint64_t least_duration, lines_left;
	VEC(uint8_t) choices; /* enum call_choice, by type */
	struct line_queue *lines;
	struct syscall_summary summary;
	uint64_t *event_counts; /* of the tracepoints that were chosen, by index */
	bool *shown_events;	/* likewise */
	struct event_switch window;
	const struct event *run_times; /* or NULL */
	const struct tp_field *run_time, *charged_pid, *own_pid;
	thread_activities activities;
	bool has_match;
	struct trace **by_worker; /* for a summary alone; each NULL until it is used */
};

static inline bool is_chosen(struct trace *trace, const struct syscall_type *type)
{
	vec_extend(&trace->choices, (size_t)type->index + 1);

	uint8_t *choice = &trace->choices.items[type->index];

	if (unlikely(*choice == UNDECIDED))
		*choice = selection_has_call(&trace->options->selection, type->name) ? CHOSEN
										     : PASSED_OVER;
	return *choice == CHOSEN;
}

static inline bool admits(struct trace *trace, const struct thread *thread, const char *comm,
			  int32_t cpu)
{
	vec_each(id, &trace->options->hidden_ids)
		if (*id == thread->pid || *id == thread->tid)
			return false;
	trace->has_match = true; /* The filter tells of its own misses. */
	return trace->lines_left &&
	       (!trace->filter || (filter_admits_thread(trace->filter, thread, comm) &&
				   filter_admits_cpu(trace->filter, cpu)));
}

static inline bool is_deep_enough(const struct trace *trace, const struct stack *stack)
{
	return (stack ? stack->depth : 0) >= trace->options->least_depth;
}

static inline bool admits_call(struct trace *trace, const struct syscall_call *call)
{
	return !trace->window.is_closed && is_deep_enough(trace, call->stack) &&
	       admits(trace, call->thread, call->comm, call->cpu) &&
	       (!trace->filter ||
		(filter_admits_length(trace->filter, call->end - call->start, call->end) &&
		 filter_admits_stack(trace->filter, call->stack)));
}

static inline void queue_call(struct trace *trace, const struct syscall_call *call)
{
	struct syscall_call bare;

	/* The stack is there for the filter alone. */
	if (unlikely(call->stack && !trace->options->shows_stacks)) {
		bare = *call;
		bare.stack = NULL;
		call = &bare;
	}
	line_queue_add_call(trace->lines, call, trace->calls.first_time);
	trace->lines_left--;
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	struct trace *trace = container_of(sink, struct trace, calls);
	const struct trace_options *options = trace->options;

	if (!is_chosen(trace, call->type) || call->end - call->start < trace->least_duration ||
	    (options->only_failures && !call->error) || !admits_call(trace, call))
		return;
	if (options->shows_summary)
		syscall_summary_add(&trace->summary, call);
	if (options->shows_lines)
		queue_call(trace, call);
}

/* Whether it will fail, or take long, is not known yet. */
static void add_blocked(struct syscall_sink *sink, const struct syscall_call *call)
{
	struct trace *trace = container_of(sink, struct trace, calls);

	if (!trace->options->shows_lines || trace->least_duration ||
	    trace->options->only_failures || !is_chosen(trace, call->type) ||
	    filter_needs_lengths(trace->filter) || !admits_call(trace, call))
		return;
	queue_call(trace, call);
}

static struct syscall_sink *for_batch(struct syscall_sink *sink, const struct batch *batch)
{
	const struct trace *trace = container_of(sink, struct trace, calls);
	struct trace **own = &trace->by_worker[batch->worker];

	if (unlikely(!*own))
		*own = xmemdup(trace, sizeof(*trace));
	return &(*own)->calls;
}

static void gather_workers(struct trace *trace)
{
	for (unsigned i = 0; i < trace->session->workers; i++) {
		struct trace *own = trace->by_worker[i];

		if (!own)
			continue;
		syscall_summary_merge(&trace->summary, &own->summary);
		trace->has_match |= own->has_match;
		syscall_summary_free(&own->summary);
		vec_free(&own->choices);
		free(own);
		trace->by_worker[i] = NULL;
	}
}

/* One that was opened to pair calls comes before the user's own, and may leave some out. */
static bool has_later_twin(const struct header *header, const struct event *event)
{
	if (!event->format || syscall_event_from_format(event->format).side == NOT_A_SYSCALL)
		return false;
	for (size_t i = event->index + 1; i < header->events.count; i++)
		if (header->events.items[i]->format == event->format)
			return true;
	return false;
}

static enum need needs(struct syscall_sink *sink, const struct event *event)
{
	const struct trace *trace = container_of(sink, struct trace, calls);

	if (trace->shown_events[event->index])
		return sink->wants_stacks && event_has_stacks(event) ? NEED_STACK : NEED_RECORD;
	return trace->options->shows_origins || event == trace->run_times ||
			       event_switch_heeds(&trace->window, event)
		       ? NEED_RECORD
		       : NEED_NOTHING;
}

static struct thread_activity *activity_of(struct trace *trace, const struct thread *thread)
{
	vec_extend(&trace->activities, (size_t)thread->index + 1);
	trace->activities.items[thread->index].thread = thread;
	return &trace->activities.items[thread->index];
}

/* A thread that wakes another may be the one to charge a third. */
static void add_run_time(struct trace *trace, const struct sample *sample)
{
	struct bytes raw = sample->record.raw;

	if (tp_field_integer(trace->charged_pid, raw) == tp_field_integer(trace->own_pid, raw))
		activity_of(trace, sample->thread)->run_time +=
			tp_field_integer(trace->run_time, raw);
}

static void add_sample(struct syscall_sink *sink, const struct sample *sample,
		       struct resolver *resolver)
{
	struct trace *trace = container_of(sink, struct trace, calls);
	const struct event *event = sample->record.event;

	if (!event_switch_step(&trace->window, event) ||
	    !admits(trace, sample->thread, sample->comm, sample->record.cpu))
		return;
	if (trace->options->shows_origins)
		line_queue_add_origin(trace->lines, sample);
	if (event == trace->run_times)
		add_run_time(trace, sample);
	if (!trace->shown_events[event->index] || !is_deep_enough(trace, sample->stack) ||
	    !filter_admits_length(trace->filter, 0, 0) ||
	    !filter_admits_stack(trace->filter, sample->stack))
		return;
	trace->event_counts[event->index]++;
	if (event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
		activity_of(trace, sample->thread)->major_faults++;
	else if (!event->format)
		activity_of(trace, sample->thread)->minor_faults++;
	if (trace->options->shows_lines) {
		struct sample shown = *sample;

		if (!trace->options->shows_stacks)
			shown.stack = NULL;
		line_queue_add_event(trace->lines, &shown, sink->first_time, resolver);
		trace->lines_left--;
	}
}

static struct error *flush(struct syscall_sink *sink, bool is_idle)
{
	struct trace *trace = container_of(sink, struct trace, calls);

	if (!trace->lines_left)
		line_queue_consumer(trace->lines)->has_enough = true;
	return line_queue_end_batch(trace->lines, is_idle);
}

static struct error *check_selection(const struct header *header,
				     const struct syscall_selection *selection)
{
	TRY(selection_check(selection, header->arch));
	vec_each(pattern, &selection->events) {
		bool is_recorded = false;

		vec_each(event, &header->events)
			is_recorded |= pattern_names_event(*pattern, *event);
		if (!is_recorded)
			return error_new("-e: %s has no tracepoint '%s'", header->name, *pattern);
	}

	bool has_faults = false;

	vec_each(event, &header->events)
		has_faults |= selection_has_faults(selection, *event);
	if (!has_faults && (selection->major_faults || selection->minor_faults))
		return error_new(
			"-F: %s has no such faults; record them with 'dwell trace record -d -e "
			"major-faults/period=1/,minor-faults/period=1/'",
			header->name);
	return selection_has_calls(selection) ? syscalls_check(header) : NULL;
}

static struct error *write_rest(struct trace *trace)
{
	TRY(line_queue_drain(trace->lines));
	if (!trace->options->shows_summary)
		return NULL;

	scoped(outbuf_free) struct outbuf out = { 0 };

	syscall_summary_finish(&trace->summary);
	print_summary(&trace->summary, &trace->options->summary, &trace->activities, &out);
	print_event_counts(trace->session->header, trace->event_counts, &out);
	return sink_flush(trace->output, &out);
}

static bool is_narrowed(const struct trace_options *options)
{
	const struct syscall_selection *selection = &options->selection;

	return selection->included.count || selection->excluded.count || selection->events.count ||
	       options->least_milliseconds > 0 || options->only_failures ||
	       options->hidden_ids.count || options->least_depth ||
	       event_switch_is_wanted(&options->switches);
}

/* Before the pipeline's warnings, which often go to the same terminal. */
static struct error *finish(struct syscall_sink *sink)
{
	struct trace *trace = container_of(sink, struct trace, calls);

	gather_workers(trace);
	TRY(write_rest(trace));
	if (!trace->has_match)
		report_warning(trace->session->reporter, "%s",
			       is_narrowed(trace->options)
				       ? "nothing is left by -e, --duration, --failure or "
					 "--filter-pids, or by the other filters"
				       : "no system call was made while tracing");
	return NULL;
}

static uint64_t least_duration(double milliseconds)
{
	const double longest = 1e18;

	return milliseconds > 0 ? (uint64_t)fmin(round(milliseconds * NS_PER_MS), longest) + 1 : 0;
}

static struct error *choose_events(struct trace *trace)
{
	const struct header *header = trace->session->header;
	const struct trace_options *options = trace->options;

	vec_each(event, &header->events)
		trace->shown_events[(*event)->index] =
			selection_has_event(&options->selection, *event) &&
			!has_later_twin(header, *event);
	if (options->selection.run_times) {
		const struct event *event = header_tracepoint(header, RUN_TIME_EVENT);

		if (!event || !(trace->run_time = event_field(event, "runtime")) ||
		    !(trace->charged_pid = event_field(event, "pid")) ||
		    !(trace->own_pid = event_field(event, "common_pid")))
			return error_new("--sched: %s lacks " RUN_TIME_EVENT, header->name);
		trace->run_times = event;
	}
	TRY(event_switch_init(&trace->window, &options->switches, header));
	vec_each(event, &header->events)
		if (needs(&trace->calls, *event))
			trace->calls.for_batch = NULL;
	return NULL;
}

struct error *trace_run(struct session *session, const struct trace_options *options,
			const struct sink *output)
{
	TRY(check_selection(session->header, &options->selection));

	struct line_options lines = options->lines;

	lines.has_no_lengths = !selection_has_calls(&options->selection);

	struct trace trace = {
		.calls = { .wants_stacks = (options->shows_lines && options->shows_stacks) ||
					   options->least_depth ||
					   filter_needs_stacks(session->filter),
			   .ignores_arguments = !options->shows_lines,
			   .add = add_call,
			   .add_blocked = add_blocked,
			   .for_batch = options->shows_lines ? NULL : for_batch,
			   .needs = needs,
			   .add_sample = add_sample,
			   .flush = flush,
			   .finish = finish },
		.options = options,
		.session = session,
		.filter = session->filter,
		.event_counts = xcalloc(session->header->events.count, sizeof(uint64_t)),
		.shown_events = xcalloc(session->header->events.count, sizeof(bool)),
		.by_worker = xcalloc(session->workers, sizeof(struct trace *)),
		.output = output,
		.least_duration = least_duration(options->least_milliseconds),
		.lines_left = options->max_events ?: UINT64_MAX,
		.lines = line_queue_new(session, &lines, output),
	};
	struct error *error = choose_events(&trace);
	struct consumer *pairing = syscalls_open(session, &trace.calls);
	struct consumer *printing = line_queue_consumer(trace.lines);

	error = error
			?: pipeline_run(session, (struct consumer *[]){ pairing, printing },
					options->shows_lines ? 2 : 1);
	if (error)
		error = error_first(error, line_queue_drain(trace.lines));
	else if (printing->has_enough)
		error = write_rest(&trace);
	consumer_free(pairing);
	gather_workers(&trace);
	free(trace.by_worker);
	consumer_free(printing);
	syscall_summary_free(&trace.summary);
	free(trace.event_counts);
	free(trace.shown_events);
	vec_free(&trace.activities);
	vec_free(&trace.choices);
	return error;
}
