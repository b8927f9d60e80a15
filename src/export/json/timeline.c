/* --to-trace-json: the trace-event format. Every event's text starts with a comma. */
#include "analysis/counters/counters.h"
#include "analysis/schedule/schedule.h"
#include "analysis/syscalls/syscall_events.h"
#include "analysis/syscalls/syscalls.h"
#include "export/export.h"
#include "export/json/members.h"
#include "export/json/printer.h"
#include "format/losses.h"
#include "format/output.h"
#include "pipeline/pipeline.h"

enum {
	/*
	 * Slices of one track must nest, and a call may begin in one run and end in the next. So a
	 * thread's states have a track of their own, whose number is above every tid.
	 */
	STATE_TRACK = 10000000,
	WORTH_WRITING = 1 << 16,
};

struct track {
	const struct thread *thread; /* NULL if nothing is drawn of it */
	bool has_states;
};

struct timeline {
	struct json_printer printer;
	struct syscall_sink calls;
	struct schedule_sink stretches;
	struct consumer namer;
	bool *is_call_end;	  /* for each event: its samples become slices */
	VEC(struct track) tracks; /* by thread */
	struct outbuf out;	  /* of what is made serially */
	struct frame_texts names; /* likewise */
	struct error *write_error;
	uint64_t other_samples; /* that became slices or counters' values */
};

static void out_microseconds(struct outbuf *out, uint64_t time)
{
	char *to = put_unsigned(out_reserve(out, 2 * (size_t)NUMBER_ROOM), time / NS_PER_US);

	*to++ = '.';
	out_commit(out, put_triple(to, time % NS_PER_US));
}

/* All of an event up to the value of its name. `kind` is its members that never change. */
ALWAYS_INLINE void begin_event(struct outbuf *out, const char *kind, int32_t pid, int64_t track,
			       uint64_t time)
{
	out_text(out, ",\n{");
	out_text(out, kind);
	member_signed(out, "pid", MAX(pid, 0));
	member_signed(out, "tid", MAX(track, 0));
	out_key(out, "ts");
	out_microseconds(out, time < OFF_CPU_TOTALS_TIME ? time : 0);
	out_key(out, "name");
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	out_json_text(out, frame->function ?: frame->module);
}

static void out_stack(struct outbuf *out, struct frame_texts *names, const struct stack *stack)
{
	if (!stack)
		return;
	out_text(out, ",\"stack\":[");
	for (size_t i = 0; i < stack->depth; i++) {
		if (i)
			out_char(out, ',');
		out_frame_text(out, names, stack->frames[i], spell_frame);
	}
	out_char(out, ']');
}

static enum need needs_instants(struct consumer *self, const struct event *event)
{
	if (container_of(self, struct timeline, printer.consumer)->is_call_end[event->index])
		return NEED_NOTHING;
	return event_has_stacks(event) || !event->format ? NEED_STACK : NEED_RECORD;
}

static bool wants_losses(struct consumer *self, uint32_t type)
{
	return type == PERF_RECORD_LOST;
}

/* A sample that read its counters says what each added since the one before. */
static void out_sampled_counter(struct outbuf *out, const struct record *record)
{
	begin_event(out, "\"ph\":\"C\",\"cat\":\"sampled\"", record->pid, record->tid,
		    record->time);
	out_char(out, '"');
	out_json_characters(out, record->event->name, strlen(record->event->name));
	out_text(out, " in thread ");
	out_signed(out, record->tid);
	out_text(out, "\",\"args\":{\"count\":");
	out_unsigned(out, record->period);
	out_text(out, "}}");
}

static void print_instant(const struct json_printer *self, const struct sample *sample,
			  const struct json_pen *pen)
{
	const struct record *record = &sample->record;
	struct outbuf *out = pen->out;

	if (record->type == PERF_RECORD_LOST) {
		begin_event(out, "\"ph\":\"i\",\"s\":\"g\",\"cat\":\"lost\"", 0, 0, record->time);
		out_printf(out, "\"lost %s\",\"args\":{\"count\":",
			   record_is_lost_names(record) ? "maps and threads" : "events");
		out_json_unsigned(out, record_lost_count(record));
	} else {
		const struct json_fields *fields = &self->fields[record->event->index];

		if (event_has(record->event, PERF_SAMPLE_READ))
			out_sampled_counter(out, record);
		begin_event(out, "\"ph\":\"i\",\"s\":\"t\",\"cat\":\"sample\"", record->pid,
			    record->tid, record->time);
		out_json_event(out, fields);
		out_text(out, ",\"args\":{\"period\":");
		out_json_unsigned(out, record->period);
		if (fields->fields.count) {
			out_key(out, "fields");
			out_json_fields(out, fields, record->raw);
		}
		out_stack(out, pen->frames, sample->stack);
	}
	if (record->cpu >= 0)
		member_signed(out, "cpu", record->cpu);
	out_text(out, "}}");
}

static struct track *track_of(struct timeline *timeline, const struct thread *thread)
{
	vec_extend(&timeline->tracks, (size_t)thread->index + 1);
	timeline->tracks.items[thread->index].thread = thread;
	return &timeline->tracks.items[thread->index];
}

/* The analyses' callbacks cannot fail, and their last one can come with every thread's slice. */
static void write_if_full(struct timeline *timeline)
{
	if (timeline->out.size >= WORTH_WRITING && !timeline->write_error)
		timeline->write_error = printer_write(&timeline->printer, &timeline->out);
}

static struct error *take_write_error(struct timeline *timeline)
{
	struct error *error = timeline->write_error;

	timeline->write_error = NULL;
	return error;
}

/* `slice` is declared here, and is each part of that time that --time leaves. */
#define slice_each(slice, timeline, start, end)                                                    \
	for (struct time_part slice = { 0 };                                                       \
	     filter_next_part((timeline)->printer.session->filter, start, end, &slice);)

static const char *name_ends(bool start, bool end)
{
	static const char *const names[2][2] = { { NULL, "end" }, { "start", "start and end" } };

	return names[start][end];
}

/* The length of a part of the time from `start` to `end`, and the first arguments. */
static void out_extent(struct outbuf *out, struct time_part slice, uint64_t start, uint64_t end,
		       int32_t cpu)
{
	out_key(out, "dur");
	out_microseconds(out, slice.end - slice.start);
	out_text(out, ",\"args\":{\"cpu\":");
	out_signed(out, cpu);
	member_text(out, "clipped", name_ends(slice.start > start, slice.end < end));
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	struct timeline *timeline = container_of(sink, struct timeline, calls);
	struct outbuf *out = &timeline->out;
	bool lacks_end = call->outcome == SYSCALL_STILL_OPEN || call->outcome == SYSCALL_NO_EXIT;

	slice_each(slice, timeline, call->start, call->end)
	{
		track_of(timeline, call->thread);
		begin_event(out, "\"ph\":\"X\",\"cat\":\"syscall\"", call->thread->pid,
			    call->thread->tid, slice.start);
		out_json_text(out, call->type->name);
		out_extent(out, slice, call->start, call->end, call->cpu);
		if (syscall_has_result(call))
			member_signed(out, "result", call->result);
		member_text(out, "errno", call->error ? errno_name(call->error) : NULL);
		member_text(out, "file", call->file);
		member_text(out, "unobserved",
			    name_ends(call->outcome == SYSCALL_NO_ENTRY, lacks_end));
		out_stack(out, &timeline->names, call->stack);
		out_text(out, "}}");
		write_if_full(timeline);
	}
}

static void add_stretch(struct schedule_sink *sink, const struct stretch *stretch,
			struct resolver *resolver)
{
	struct timeline *timeline = container_of(sink, struct timeline, stretches);
	struct outbuf *out = &timeline->out;

	/* perf's off-CPU totals have no place in time. */
	if (stretch->end <= stretch->start || stretch->end >= OFF_CPU_TOTALS_TIME)
		return;
	slice_each(slice, timeline, stretch->start, stretch->end)
	{
		track_of(timeline, stretch->thread)->has_states = true;
		begin_event(out, "\"ph\":\"X\",\"cat\":\"state\"", stretch->thread->pid,
			    (int64_t)stretch->thread->tid + STATE_TRACK, slice.start);
		out_json_text(out, stretch->state_name);
		out_extent(out, slice, stretch->start, stretch->end, stretch->cpu);
		member_text(out, "unobserved",
			    name_ends(stretch->start_unobserved, stretch->end_unobserved));
		if (stretch->state != STATE_RUNNING) {
			member_text(out, "waker", stretch->waker);
			out_stack(out, &timeline->names, stretch->stack);
		}
		out_text(out, "}}");
		write_if_full(timeline);
	}
}

static struct error *note_threads(struct consumer *self, const struct batch *batch,
				  struct outbuf *out)
{
	struct timeline *timeline = container_of(self, struct timeline, namer);

	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		if (record->type != PERF_RECORD_SAMPLE ||
		    !filter_admits_time(timeline->printer.session->filter, record->time))
			continue;
		track_of(timeline, sample->thread);
		timeline->other_samples += timeline->is_call_end[record->event->index];
	}
	return take_write_error(timeline);
}

static void out_label(struct outbuf *out, const char *what, int32_t pid, int64_t track,
		      const char *name, const char *suffix)
{
	begin_event(out, "\"ph\":\"M\"", pid, track, 0);
	out_json_text(out, what);
	out_text(out, ",\"args\":{\"name\":\"");
	out_json_characters(out, name, strlen(name));
	out_text(out, suffix);
	out_text(out, "\"}}");
}

static void name_tracks(struct timeline *timeline)
{
	struct outbuf *out = &timeline->out;

	vec_each(track, &timeline->tracks) {
		const struct thread *thread = track->thread;

		if (!thread)
			continue;
		if (thread->tid == thread->pid)
			out_label(out, "process_name", thread->pid, thread->tid, thread->last_comm,
				  "");
		out_label(out, "thread_name", thread->pid, thread->tid, thread->last_comm, "");
		if (track->has_states)
			out_label(out, "thread_name", thread->pid,
				  (int64_t)thread->tid + STATE_TRACK, thread->last_comm,
				  " (state)");
		write_if_full(timeline);
	}
}

static struct error *draw_samples(struct timeline *timeline, struct session *session)
{
	const struct header *header = session->header;
	scoped(close_consumer) struct consumer *calls = NULL;
	scoped(close_consumer) struct consumer *stretches = NULL;
	struct consumer *consumers[4] = { &timeline->printer.consumer, &timeline->namer };
	size_t count = 2;
	struct error *lacks_waits = schedule_check(header);

	if (syscalls_have_both_ends(header)) {
		vec_each(event, &header->events)
			timeline->is_call_end[(*event)->index] =
				syscall_event_of(header, *event).side != NOT_A_SYSCALL;
		calls = syscalls_open(session, &timeline->calls);
		consumers[count++] = calls;
	}
	if (!lacks_waits) {
		stretches = schedule_open(session, &timeline->stretches);
		consumers[count++] = stretches;
	}
	error_free(lacks_waits);
	timeline->printer.consumer.needs = needs_instants;
	timeline->printer.consumer.wants_record = wants_losses;
	TRY(pipeline_run(session, consumers, count));
	name_tracks(timeline);
	return take_write_error(timeline);
}

/* A track holds each value until the next, so an interval's goes at its start. */
static void out_counters(struct outbuf *out, const struct counter_table *table, bool is_by_place,
			 uint64_t time)
{
	for (const struct counter_row *row = table->rows; row < table->rows + table->count; row++) {
		const char *name = row->event->name, *unit = row->event->unit;

		if (!row->is_supported)
			continue;
		begin_event(out, "\"ph\":\"C\",\"cat\":\"counter\"", 0, 0, time);
		out_char(out, '"');
		out_json_characters(out, name, strlen(name));
		if (is_by_place && row->place->tid >= 0)
			out_printf(out, " in thread %" PRId32, row->place->tid);
		if (is_by_place && row->place->cpu >= 0)
			out_printf(out, " on CPU %" PRId32, row->place->cpu);
		out_text(out, "\",\"args\":{");
		out_json_text(out, unit && *unit ? unit : "count");
		out_char(out, ':');
		out_json_double(out, counter_row_value(row));
		out_text(out, "}}");
	}
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct timeline *timeline = self;
	struct outbuf *out = &timeline->out;
	const struct filter *filter = timeline->printer.session->filter;
	uint64_t end = round->end.time, start = end - MIN(round->duration, end);

	if (!filter_admits_time(filter, end))
		return NULL;
	slice_each(slice, timeline, start, end)
	{
		begin_event(out, "\"ph\":\"X\",\"cat\":\"interval\"", 0, 0, slice.start);
		out_text(out, "\"interval\",\"dur\":");
		out_microseconds(out, slice.end - slice.start);
		out_char(out, '}');
	}
	start = filter_first_time(filter, start);
	out_counters(out, &round->sums, false, start);
	if (round->cells.place_count > 1)
		out_counters(out, &round->cells, true, start);
	for (size_t i = 0; i < round->cells.count; i++)
		timeline->other_samples += round->cells.rows[i].is_supported;
	return printer_write(&timeline->printer, out);
}

static struct error *draw_counters(struct timeline *timeline, struct session *session)
{
	scoped(close_consumer) struct consumer *counters = counters_new(
		session, &(struct counters_options){ AGGREGATE_ALL, timeline, take_round });

	out_label(&timeline->out, "process_name", 0, 0, "counters", "");
	return pipeline_run(session, &counters, 1);
}

static void timeline_free(struct timeline *timeline)
{
	printer_free(&timeline->printer);
	free(timeline->is_call_end);
	vec_free(&timeline->tracks);
	outbuf_free(&timeline->out);
	frame_texts_free(&timeline->names);
	error_free(timeline->write_error);
}

struct error *export_trace_json(struct session *session, const struct export_options *options,
				struct export_totals *totals)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(timeline_free) struct timeline timeline = {
		.calls = { .wants_stacks = true, .add = add_call },
		.stretches = { .wants_stacks = true, .add = add_stretch },
		.namer = { needs_every_sample, .consume = note_threads },
		.is_call_end = xcalloc(session->header->events.count, sizeof(bool)),
	};
	struct json_printer *printer = &timeline.printer;

	printer_init(printer, session, &file.sink, print_instant);
	TRY(output_create(session->header, options->path, &file));
	out_text(&timeline.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	TRY(printer_write(printer, &timeline.out));
	printer->omits_comma = true;
	TRY((has_counter_data(session->header) ? draw_counters : draw_samples)(&timeline, session));
	printer->omits_comma &= timeline.out.size > 0;
	out_text(&timeline.out, "\n]}\n");
	TRY(printer_write(printer, &timeline.out));
	*totals =
		(struct export_totals){ printer->bytes, printer->samples + timeline.other_samples };
	return atomic_file_commit(&file);
}
