/* --to-trace-json: the trace-event format. Every event's text starts with a comma. */
#include "analysis/counters/counters.h"
#include "analysis/schedule/schedule.h"
#include "analysis/syscalls/call_spans.h"
#include "analysis/syscalls/syscall_events.h"
#include "analysis/syscalls/syscalls.h"
#include "base/json_members.h"
#include "export/export.h"
#include "export/json/printer.h"
#include "format/call_events.h"
#include "format/losses.h"
#include "format/output.h"
#include "model/arguments.h"
#include "model/frame_name.h"
#include "pipeline/pipeline.h"

enum {
	/*
	 * Slices of one track must nest, and a call may begin in one run and end in the next. So a
	 * thread has a track for each layer, and this step between their numbers is above every
	 * tid.
	 */
	LAYER_STEP = 10000000,
	WORTH_WRITING = 1 << 16,
};

/* The spans of one weight, as slices that are named by its first label, if that is a text. */
struct layer {
	struct span_sink sink;
	struct timeline *timeline;
	const struct weight *weight;
	unsigned number; /* 0 shares the track of the thread's samples */
	char *kind;	 /* for begin_event() */
	struct consumer *consumer;
	VEC(bool) is_drawn; /* by thread */
};

struct timeline {
	struct json_printer printer;
	VEC(struct layer *) layers;
	struct consumer namer;
	bool *is_call_end;		    /* for each event: its samples become slices */
	VEC(const struct thread *) threads; /* by index; NULL if nothing is drawn of it */
	struct outbuf out;		    /* of what is made serially */
	struct frame_texts names;
	struct spool held; /* the events of the pass, whose stacks are yet to be named */
	struct error *write_error;
	bool names_by_arguments;
	const char *asked_weight; /* or NULL */
	uint64_t other_samples;	  /* that became slices or counters' values */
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
	out_signed_member(out, "pid", MAX(pid, 0));
	out_signed_member(out, "tid", MAX(track, 0));
	out_key(out, "ts");
	out_microseconds(out, time < OFF_CPU_TOTALS_TIME ? time : 0);
	out_key(out, "name");
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	scoped(outbuf_free) struct outbuf name = { 0 };

	out_distinct_frame_name(&name, frame);
	out_json_text(out, outbuf_string(&name));
}

static void out_stack(struct outbuf *out, struct frame_texts *names, const struct stack *stack)
{
	out_text(out, ",\"stack\":[");
	for (size_t i = 0; i < stack->depth; i++) {
		if (i)
			out_char(out, ',');
		out_frame_text(out, names, stack->frames[i], spell_frame);
	}
	out_char(out, ']');
}

/* Names of code depend on the namesakes that the rest of the pass will meet. */
static void out_stack_or_mark(struct outbuf *out, struct frame_texts *names,
			      const struct stack *stack)
{
	if (!stack)
		return;
	if (stack->depth == 1 && !stack->frames[0]->binary) {
		out_stack(out, names, stack);
		return;
	}
	out_char(out, STACK_MARK);
	out_bytes(out, (const void *)&stack, sizeof(void *));
}

static enum need needs_instants(struct consumer *self, const struct event *event)
{
	const struct timeline *timeline = container_of(self, struct timeline, printer.consumer);

	if (timeline->is_call_end[event->index])
		return NEED_NOTHING;
	return event_has_stacks(event) || !event->format
		       ? NEED_STACK
		       : filter_need(timeline->printer.session->filter);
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
		out_stack_or_mark(out, pen->frames, sample->stack);
	}
	if (record->cpu >= 0) {
		out_text(out, ",\"cpu\":"); /* out_key() would take a mark's last byte for JSON */
		out_signed(out, record->cpu);
	}
	out_text(out, "}}");
}

static void note_thread(struct timeline *timeline, const struct thread *thread)
{
	vec_extend(&timeline->threads, (size_t)thread->index + 1);
	timeline->threads.items[thread->index] = thread;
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

static const char *name_ends(bool start, bool end)
{
	static const char *const names[2][2] = { { NULL, "end" }, { "start", "start and end" } };

	return names[start][end];
}

static void out_labels(struct outbuf *out, const struct weight *weight, const struct span *span,
		       unsigned first)
{
	for (unsigned i = first; i < weight->label_count; i++) {
		const struct label *label = &weight->labels[i];
		union label_value value = span->labels[i];

		if (!label_is_set(label, value))
			continue;
		if (label->type == LABEL_TEXT)
			out_optional_member(out, label->name, value.text);
		else if (label->type == LABEL_ADDRESS)
			out_hex_member(out, label->name, value.address);
		else
			out_signed_member(out, label->name, label_number(label, value));
	}
}

static int64_t track_of(const struct layer *layer, const struct thread *thread)
{
	return thread->tid + (int64_t)layer->number * LAYER_STEP;
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct layer *layer = container_of(sink, struct layer, sink);
	struct timeline *timeline = layer->timeline;
	const struct weight *weight = layer->weight;
	struct outbuf *out = &timeline->out;
	const char *unobserved = name_ends(span->start_unobserved, span->end_unobserved);
	bool has_name = weight->label_count && weight->labels->type == LABEL_TEXT;

	note_thread(timeline, span->thread);
	vec_extend(&layer->is_drawn, (size_t)span->thread->index + 1);
	layer->is_drawn.items[span->thread->index] = true;
	begin_event(out, layer->kind, span->thread->pid, track_of(layer, span->thread),
		    span->start);
	out_json_text(out, has_name && span->labels->text ? span->labels->text : weight->name);
	out_key(out, "dur");
	out_microseconds(out, span->end - span->start);
	out_text(out, ",\"args\":{\"cpu\":");
	out_signed(out, span->cpu);
	out_optional_member(out, "clipped", name_ends(span->start_clipped, span->end_clipped));
	if (span->weight != span->end - span->start)
		out_unsigned_member(out, "weight", span->weight);
	out_optional_member(out, "unobserved", layer->number ? unobserved : NULL);
	out_labels(out, weight, span, has_name);
	out_optional_member(out, "unobserved", layer->number ? NULL : unobserved);
	out_stack_or_mark(out, &timeline->names, span->stack);
	out_text(out, "}}");
	write_if_full(timeline);
}

static void add_layer(struct timeline *timeline, struct session *session,
		      const struct weight *weight, unsigned number)
{
	if (!weight_is_recorded(weight, session->header))
		return;

	struct layer *layer = xmalloc(sizeof(*layer));

	*layer = (struct layer){
		{ .need = NEED_STACK, .add = add_span, .selection.wants_parts = true },
		timeline,
		weight,
		number,
		xasprintf("\"ph\":\"X\",\"cat\":\"%s\"", weight->name),
	};
	layer->consumer = weight_open(weight, session, NULL, &layer->sink);
	vec_push(&timeline->layers, layer);
}

static struct error *note_threads(struct consumer *self, const struct batch *batch,
				  struct outbuf *out)
{
	struct timeline *timeline = container_of(self, struct timeline, namer);
	const struct filter *filter = timeline->printer.session->filter;

	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		if (record->type != PERF_RECORD_SAMPLE ||
		    !window_admits(window_of(filter, sample->thread), record->time) ||
		    !filter_admits_thread(filter, sample->thread, sample->comm))
			continue;
		note_thread(timeline, sample->thread);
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
	if (suffix)
		out_printf(out, " (%s)", suffix);
	out_text(out, "\"}}");
}

static void name_tracks(struct timeline *timeline)
{
	struct outbuf *out = &timeline->out;

	vec_each(each, &timeline->threads) {
		const struct thread *thread = *each;

		if (!thread)
			continue;

		const char *arguments =
			timeline->names_by_arguments ? thread_last_arguments(thread) : NULL;

		if (thread->tid == thread->pid)
			out_label(out, "process_name", thread->pid, thread->tid,
				  arguments ?: thread->last_comm, NULL);
		out_label(out, "thread_name", thread->pid, thread->tid, thread->last_comm, NULL);
		vec_each(layer, &timeline->layers)
			if ((*layer)->number && thread->index < (*layer)->is_drawn.count &&
			    (*layer)->is_drawn.items[thread->index])
				out_label(out, "thread_name", thread->pid, track_of(*layer, thread),
					  thread->last_comm, (*layer)->weight->name);
		write_if_full(timeline);
	}
}

static void add_layers(struct timeline *timeline, struct session *session)
{
	const struct header *header = session->header;
	weight_list others = weights_with_derived_views();
	unsigned number = 1;

	if (syscalls_have_both_ends(header)) {
		vec_each(event, &header->events)
			timeline->is_call_end[(*event)->index] =
				syscall_event_of(header, *event).side != NOT_A_SYSCALL;
		add_layer(timeline, session, &every_call, 0);
	}
	vec_each(event, &header->events)
		timeline->is_call_end[(*event)->index] |= attr_is_call_event(&(*event)->attr);
	add_layer(timeline, session, &every_timed_stretch, number++);
	vec_each(weight, &others)
		if (weight_is_exported(*weight, timeline->asked_weight))
			add_layer(timeline, session, *weight, number++);
	vec_free(&others);
}

static void out_with_stacks(struct timeline *timeline, const char *text, const char *end)
{
	for (const char *mark; (mark = memchr(text, STACK_MARK, (size_t)(end - text)));) {
		const struct stack *stack;

		out_bytes(&timeline->out, text, (size_t)(mark - text));
		memcpy((void *)&stack, mark + 1, sizeof(void *));
		out_stack(&timeline->out, &timeline->names, stack);
		text = mark + 1 + sizeof(void *);
		write_if_full(timeline);
	}
	out_bytes(&timeline->out, text, (size_t)(end - text));
	write_if_full(timeline);
}

static struct error *write_held_events(struct timeline *timeline)
{
	scoped(outbuf_free) struct outbuf scratch = { 0 };
	size_t size;

	TRY(printer_write(&timeline->printer, &timeline->out));
	timeline->printer.held = NULL;
	while (spool_left(&timeline->held) && !timeline->write_error) {
		TRY(spool_read(&timeline->held, &size, sizeof(size)));

		char *text = out_reserve(&scratch, size);

		TRY(spool_read(&timeline->held, text, size));
		out_with_stacks(timeline, text, text + size);
	}
	return take_write_error(timeline);
}

static struct error *draw_samples(struct timeline *timeline, struct session *session)
{
	add_layers(timeline, session);

	autofree struct consumer **consumers =
		xcalloc(timeline->layers.count + 2, sizeof(struct consumer *));
	size_t count = 0;

	consumers[count++] = &timeline->printer.consumer;
	consumers[count++] = &timeline->namer;
	vec_each(layer, &timeline->layers)
		consumers[count++] = (*layer)->consumer;
	timeline->printer.consumer.needs = needs_instants;
	timeline->printer.consumer.wants_record = wants_losses;
	timeline->printer.held = &timeline->held;
	TRY(pipeline_run(session, consumers, count));
	TRY(write_held_events(timeline));
	vec_each(layer, &timeline->layers)
		if ((*layer)->sink.lack)
			report_warning(session->reporter, "the timeline lacks the weight %s: %s",
				       (*layer)->weight->name, (*layer)->sink.lack->message);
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
	for (struct time_part slice = { 0 }; filter_next_part(filter, start, end, &slice);) {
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

	out_label(&timeline->out, "process_name", 0, 0, "counters", NULL);
	return pipeline_run(session, &counters, 1);
}

static void timeline_free(struct timeline *timeline)
{
	printer_free(&timeline->printer);
	free(timeline->is_call_end);
	vec_each(layer, &timeline->layers) {
		consumer_free((*layer)->consumer);
		error_free((*layer)->sink.lack);
		vec_free(&(*layer)->is_drawn);
		free((*layer)->kind);
		free(*layer);
	}
	vec_free(&timeline->layers);
	vec_free(&timeline->threads);
	outbuf_free(&timeline->out);
	frame_texts_free(&timeline->names);
	spool_free(&timeline->held);
	error_free(timeline->write_error);
}

struct error *export_trace_json(struct session *session, const struct export_options *options,
				struct export_totals *totals)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(timeline_free) struct timeline timeline = {
		.namer = { needs_every_sample, .consume = note_threads },
		.is_call_end = xcalloc(session->header->events.count, sizeof(bool)),
		.names_by_arguments = options->arguments,
		.asked_weight = options->weight,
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
