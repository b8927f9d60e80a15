#include "export/json/lines.h"

#include "analysis/counters/counters.h"
#include "base/json_members.h"
#include "export/json/details.h"
#include "export/json/printer.h"
#include "pipeline/pipeline.h"

struct lines {
	struct json_printer printer;
	const struct json_lines_options *options;
	struct outbuf readings;
};

static bool wants_record(struct consumer *self, uint32_t type)
{
	return shows_record(&((struct lines *)self)->options->records, type);
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	out_text(out, ",\"symbol\":"); /* the text is cached apart from its object's start */
	out_json_text(out, frame->function);
	if (frame->symbol)
		out_unsigned_member(out, "offset", frame->address - frame->symbol->start);
	out_text_member(out, "dso", frame->binary ? frame->path : NULL);
	if (frame->is_inlined)
		out_flag_member(out, "inlined", true);
}

static void print_stack(const struct sample *sample, const struct json_pen *pen)
{
	struct calls calls = resolver_walk(pen->resolver, sample);

	out_text(pen->out, ",\"stack\":[");
	for (size_t i = 0; i < calls.count; i++) {
		if (i)
			out_char(pen->out, ',');
		out_text(pen->out, "{\"ip\":");
		out_json_hex(pen->out, calls.items[i].ip);
		out_frame_text(pen->out, pen->frames, calls.items[i].frame, spell_frame);
		out_char(pen->out, '}');
	}
	out_char(pen->out, ']');
	if (calls.end != STACK_WHOLE)
		out_flag_member(pen->out, "stack_cut", true);
}

static void out_context(struct outbuf *out, const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->time != NO_TIME)
		out_unsigned_member(out, "time", record->time);
	if (record->cpu >= 0)
		out_signed_member(out, "cpu", record->cpu);
	out_signed_member(out, "pid", record->pid);
	out_signed_member(out, "tid", record->tid);
	out_optional_member(out, "comm", sample->comm);
}

static void print_sample(const struct lines *lines, const struct sample *sample,
			 const struct json_pen *pen)
{
	const struct record *record = &sample->record;
	const struct json_fields *fields = &lines->printer.fields[record->event->index];
	struct outbuf *out = pen->out;

	out_text(out, "{\"event\":");
	out_json_event(out, fields);
	out_context(out, sample);
	out_unsigned_member(out, "period", record->period);
	if (event_has(record->event, PERF_SAMPLE_IP)) {
		out_hex_member(out, "ip", record->ip);
		out_frame_text(out, pen->frames, resolver_ip(pen->resolver, sample).frame,
			       spell_frame);
	}
	if (fields->fields.count) {
		out_key(out, "fields");
		out_json_fields(out, fields, record->raw);
	}
	out_sample_details(out, record, lines->printer.session->header->arch);
	if (event_has_stacks(record->event) && !lines->options->hide_stacks)
		print_stack(sample, pen);
}

static void print_line(const struct json_printer *self, const struct sample *sample,
		       const struct json_pen *pen)
{
	if (likely(sample->record.type == PERF_RECORD_SAMPLE)) {
		print_sample(container_of(self, const struct lines, printer), sample, pen);
	} else {
		out_text(pen->out, "{\"record\":");
		out_json_text(pen->out, record_type_name(sample->record.type));
		out_context(pen->out, sample);
		out_key(pen->out, "fields");
		out_record_fields(pen->out, &sample->record);
	}
	out_text(pen->out, "}\n");
}

static void out_reading(struct outbuf *out, const struct counter_row *row, uint64_t time)
{
	out_text(out, "{\"event\":");
	out_json_text(out, row->event->name);
	out_unsigned_member(out, "time", time);
	if (row->place->cpu >= 0)
		out_signed_member(out, "cpu", row->place->cpu);
	if (row->place->tid >= 0) {
		out_signed_member(out, "tid", row->place->tid);
		out_optional_member(out, "comm", row->place->comm);
	}
	out_unsigned_member(out, "count", row->scaled);
	out_key(out, "value");
	out_json_double(out, counter_row_value(row));
	out_optional_member(out, "unit", row->event->unit ?: "");
	out_unsigned_member(out, "total", row->total.value);
	out_unsigned_member(out, "enabled", row->total.enabled);
	out_unsigned_member(out, "running", row->total.running);
	out_text(out, "}\n");
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct lines *lines = self;
	const struct filter *filter = lines->printer.session->filter;

	if (!filter_admits_time(filter, round->end.time))
		return NULL;
	for (size_t i = 0; i < round->cells.count; i++) {
		const struct counter_row *row = &round->cells.rows[i];

		if (row->is_supported && filter_admits_place(filter, row->place))
			out_reading(&lines->readings, row, round->end.time);
	}
	return printer_write(&lines->printer, &lines->readings);
}

static void lines_free(struct lines *lines)
{
	printer_free(&lines->printer);
	outbuf_free(&lines->readings);
}

struct error *json_lines_print(struct session *session, const struct json_lines_options *options,
			       const struct sink *sink)
{
	scoped(lines_free) struct lines lines = { .options = options };
	scoped(close_consumer) struct consumer *counters = NULL;

	printer_init(&lines.printer, session, sink, print_line);
	lines.printer.consumer.wants_record = wants_record;
	if (has_counter_data(session->header))
		counters = counters_new(
			session, &(struct counters_options){ AGGREGATE_ALL, &lines, take_round });

	struct consumer *consumer = counters ?: &lines.printer.consumer;

	return pipeline_run(session, &consumer, 1);
}
