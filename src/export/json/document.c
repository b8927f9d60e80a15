/* --to-json: one document, in perf's schema and layout. */
#include "analysis/counters/counters.h"
#include "export/export.h"
#include "export/json/printer.h"
#include "export/stacks.h"
#include "format/output.h"
#include "model/arguments.h"
#include "pipeline/pipeline.h"

/* Each starts a member at its depth, and is not the first. */
#define HEADER_KEY(name) ",\n\t\t\"" name "\": "
#define SAMPLE_KEY(name) ",\n\t\t\t\"" name "\": "
#define FRAME_KEY(name) ",\n\t\t\t\t\t\"" name "\": "

static void out_number(struct outbuf *out, const char *key, uint64_t value)
{
	out_text(out, key);
	out_json_unsigned(out, value);
}

static void out_string(struct outbuf *out, const char *key, const char *text)
{
	out_text(out, key);
	out_json_text(out, text ?: "");
}

static void out_headers(struct outbuf *out, const struct header *header)
{
	char date[64] = "";
	struct tm parts;

	if (gmtime_r(&header->modified, &parts))
		strftime(date, sizeof(date), "%FT%TZ", &parts);
	out_number(out, "\n\t\t\"header-version\": ", header->version);
	out_string(out, HEADER_KEY("captured-on"), date);
	out_number(out, HEADER_KEY("data-offset"), header->data_offset);
	out_number(out, HEADER_KEY("data-size"), header->data_size);
	out_number(out, HEADER_KEY("feat-offset"), header->data_offset + header->data_size);
	out_string(out, HEADER_KEY("hostname"), header->hostname);
	out_string(out, HEADER_KEY("os-release"), header->release);
	out_string(out, HEADER_KEY("arch"), header->machine);
	out_string(out, HEADER_KEY("cpu-desc"), header->cpu_description);
	out_string(out, HEADER_KEY("cpuid"), header->cpu_id);
	out_number(out, HEADER_KEY("nrcpus-online"), header->cpus_online);
	out_number(out, HEADER_KEY("nrcpus-avail"), header->cpus_available);
	if (header->clock.known) {
		out_number(out, HEADER_KEY("clockid"), header->clock.clock_id);
		out_number(out, HEADER_KEY("clock-time"), header->clock.clock_ns);
		out_number(out, HEADER_KEY("real-time"), header->clock.wall_ns);
	}
	out_string(out, HEADER_KEY("perf-version"), header->recorder_version);
	out_text(out, HEADER_KEY("cmdline") "[");
	vec_each(word, header_shown_command_line(header))
		out_string(out,
			   word == header_shown_command_line(header)->items ? "\n\t\t\t"
									    : ",\n\t\t\t",
			   *word);
	out_text(out, "\n\t\t]");
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	if (frame->function) {
		out_string(out, FRAME_KEY("symbol"), frame->function);
		out_string(out, FRAME_KEY("dso"), frame->module);
	}
	if (frame->is_inlined)
		out_text(out, FRAME_KEY("inlined") "true");
	out_text(out, "\n\t\t\t\t}");
}

static void print_call_chain(const struct sample *sample, const struct json_pen *pen)
{
	struct call leaf;
	struct calls calls = calls_or_ip(pen->resolver, sample, &leaf);

	out_text(pen->out, SAMPLE_KEY("callchain") "[");
	for (size_t i = 0; i < calls.count; i++) {
		if (i)
			out_char(pen->out, ',');
		out_text(pen->out, "\n\t\t\t\t{\n\t\t\t\t\t\"ip\": ");
		out_json_hex(pen->out, calls.items[i].ip);
		out_frame_text(pen->out, pen->frames, calls.items[i].frame, spell_frame);
	}
	out_text(pen->out, "\n\t\t\t]");
}

static void print_members(const struct json_printer *printer, const struct sample *sample,
			  const struct json_pen *pen, const char *arguments)
{
	const struct record *record = &sample->record;
	const struct json_fields *fields = &printer->fields[record->event->index];
	struct outbuf *out = pen->out;

	out_text(out, ",\n\t\t{\n\t\t\t\"timestamp\": ");
	out_json_signed(out, (int64_t)record->time);
	out_text(out, SAMPLE_KEY("pid"));
	out_signed(out, record->pid);
	out_text(out, SAMPLE_KEY("tid"));
	out_signed(out, record->tid);
	if (record->cpu >= 0)
		out_number(out, SAMPLE_KEY("cpu"), (uint64_t)record->cpu);
	out_string(out, SAMPLE_KEY("comm"), sample->comm);
	if (arguments)
		out_string(out, SAMPLE_KEY("arguments"), arguments);
	print_call_chain(sample, pen);
	out_text(out, SAMPLE_KEY("event"));
	out_json_event(out, fields);
	out_number(out, SAMPLE_KEY("period"), record->period);
	if (fields->fields.count) {
		out_text(out, SAMPLE_KEY("fields"));
		out_json_fields(out, fields, record->raw);
	}
	out_text(out, "\n\t\t}");
}

static void print_sample(const struct json_printer *printer, const struct sample *sample,
			 const struct json_pen *pen)
{
	print_members(printer, sample, pen, NULL);
}

static void print_with_arguments(const struct json_printer *printer, const struct sample *sample,
				 const struct json_pen *pen)
{
	print_members(printer, sample, pen, thread_arguments(sample->thread, sample->record.time));
}

struct error *export_json(struct session *session, const struct export_options *options,
			  struct export_totals *totals)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };
	scoped(printer_free) struct json_printer printer;
	struct consumer *consumer = &printer.consumer;

	printer_init(&printer, session, &file.sink,
		     options->arguments ? print_with_arguments : print_sample);
	if (has_counter_data(session->header))
		return error_new("%s holds counts, and --to-json is for samples; use 'dwell script "
				 "--json'",
				 session->header->name);
	TRY(output_create(session->header, options->path, &file));
	out_text(&out, "{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {");
	out_headers(&out, session->header);
	out_text(&out, "\n\t},\n\t\"samples\": [");
	TRY(printer_write(&printer, &out));
	printer.omits_comma = true;
	TRY(pipeline_run(session, &consumer, 1));
	printer.omits_comma = false;
	out_text(&out, "\n\t]\n}\n");
	TRY(printer_write(&printer, &out));
	*totals = (struct export_totals){ printer.bytes, printer.samples };
	return atomic_file_commit(&file);
}
