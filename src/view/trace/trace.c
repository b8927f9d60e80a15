#include "view/trace/trace.h"

#include <errno.h>
#include <math.h>

#include "pipeline/pipeline.h"

enum choice {
	UNDECIDED,
	CHOSEN,
	PASSED_OVER
};

struct trace {
	struct syscall_sink calls;
	const struct trace_options *options;
	const struct filter *filter;
	const struct sink *output;
	struct outbuf out;
	struct error *error; /* of a write */

	uint64_t least_duration, lines_left;
	VEC(uint8_t) choices; /* enum choice, by type */
	struct line_printer *lines;
	struct syscall_summary summary;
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

static inline bool admits(const struct trace *trace, const struct thread *thread, const char *comm,
			  int32_t cpu, uint64_t time)
{
	vec_each(id, &trace->options->hidden_ids)
		if (*id == thread->pid || *id == thread->tid)
			return false;
	return trace->lines_left &&
	       (!trace->filter ||
		(filter_admits_thread(trace->filter, thread, comm) &&
		 filter_admits_cpu(trace->filter, cpu) && filter_admits_time(trace->filter, time)));
}

/* Writing often keeps the text in the processor's cache. */
static inline void end_line(struct trace *trace)
{
	trace->lines_left--;
	if (!trace->error)
		trace->error = sink_flush_if_full(trace->output, &trace->out);
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	struct trace *trace = (struct trace *)sink;
	const struct trace_options *options = trace->options;

	if (!is_chosen(trace, call->type) || call->end - call->start < trace->least_duration ||
	    (options->only_failures && !call->error) ||
	    !admits(trace, call->thread, call->comm, call->cpu, call->start))
		return;
	if (options->shows_summary)
		syscall_summary_add(&trace->summary, call);
	if (options->shows_lines) {
		print_call(trace->lines, call, sink->first_time, &trace->out);
		end_line(trace);
	}
}

static bool shows_event(const struct trace_options *options, const struct event *event)
{
	return event->format && selection_has_event(&options->selection, event->name);
}

static enum need needs(struct syscall_sink *sink, const struct event *event)
{
	const struct trace_options *options = ((struct trace *)sink)->options;

	if (!options->shows_lines || !shows_event(options, event))
		return NEED_NOTHING;
	return sink->wants_stacks && event_has_stacks(event) ? NEED_STACK : NEED_RECORD;
}

static void add_sample(struct syscall_sink *sink, const struct sample *sample,
		       struct resolver *resolver)
{
	struct trace *trace = (struct trace *)sink;

	if (admits(trace, sample->thread, sample->comm, sample->record.cpu, sample->record.time)) {
		print_event(trace->lines, sample, sink->first_time, resolver, &trace->out);
		end_line(trace);
	}
}

static struct error *take_error(struct trace *trace)
{
	struct error *error = trace->error;

	trace->error = NULL;
	return error;
}

static struct error *flush(struct syscall_sink *sink, bool is_idle)
{
	struct trace *trace = (struct trace *)sink;

	TRY(take_error(trace));
	if (!trace->lines_left) {
		struct error *enough = error_new("--max-events was reached");

		enough->code = ECANCELED;
		return enough;
	}
	return is_idle ? sink_flush(trace->output, &trace->out) : NULL;
}

static struct error *check_selection(const struct header *header,
				     const struct syscall_selection *selection)
{
	TRY(selection_check(selection, header->arch));
	vec_each(pattern, &selection->events) {
		struct syscall_selection one = { .events = { pattern, 1, 1 } };
		bool is_recorded = false;

		vec_each(event, &header->events)
			is_recorded |=
				(*event)->format && selection_has_event(&one, (*event)->name);
		if (!is_recorded)
			return error_new("-e: %s has no tracepoint '%s'", header->name, *pattern);
	}
	return selection_has_calls(selection) ? syscalls_check(header) : NULL;
}

static struct error *write_rest(struct trace *trace, struct error *outcome)
{
	if (outcome && outcome->code == ECANCELED && !trace->lines_left)
		error_free(outcome);
	else if (outcome)
		return outcome;
	TRY(take_error(trace));
	if (trace->options->shows_summary) {
		syscall_summary_finish(&trace->summary);
		print_summary(&trace->summary, &trace->options->summary, &trace->out);
	}
	return sink_flush(trace->output, &trace->out);
}

/* Before the pipeline's warnings, which often go to the same terminal. */
static struct error *finish(struct syscall_sink *sink)
{
	return write_rest((struct trace *)sink, NULL);
}

static uint64_t least_duration(double milliseconds)
{
	const double longest = 1e18;

	return milliseconds > 0 ? (uint64_t)fmin(round(milliseconds * NS_PER_MS), longest) + 1 : 0;
}

struct error *trace_run(struct session *session, const struct trace_options *options,
			const struct sink *output)
{
	TRY(check_selection(session->header, &options->selection));

	struct trace trace = {
		.calls = { .wants_stacks = options->shows_lines && options->shows_stacks,
			   .add = add_call,
			   .needs = needs,
			   .add_sample = add_sample,
			   .flush = flush,
			   .finish = finish },
		.options = options,
		.filter = session->filter,
		.output = output,
		.least_duration = least_duration(options->least_milliseconds),
		.lines_left = options->max_events ?: UINT64_MAX,
		.lines = line_printer_new(&options->lines, session->header),
	};
	struct consumer *consumer = syscalls_open(session, &trace.calls);
	struct error *error = pipeline_run(session, &consumer, 1);

	if (error)
		error = write_rest(&trace, error);
	consumer_free(consumer);
	error_free(trace.error);
	line_printer_free(trace.lines);
	syscall_summary_free(&trace.summary);
	vec_free(&trace.choices);
	outbuf_free(&trace.out);
	return error;
}
