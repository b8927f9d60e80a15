#include "export/json/printer.h"

#include "export/stacks.h"

static enum need needs(struct consumer *self, const struct event *event)
{
	return filter_need(container_of(self, struct json_printer, consumer)->session->filter);
}

/* A batch also holds what the pass's other consumers asked for. */
static bool is_wanted(struct consumer *self, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return self->needs(self, record->event) != NEED_NOTHING;
	return self->wants_record && self->wants_record(self, record->type);
}

static struct error *print_batch(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	const struct json_printer *printer = container_of(self, struct json_printer, consumer);
	const struct filter *filter = printer->session->filter;
	const struct json_pen pen = { out, batch->resolver, &printer->frames[batch->worker] };
	size_t count = 0;

	batch_each(sample, batch) {
		if (!is_wanted(self, &sample->record) ||
		    (unlikely(filter) && !filter_admits(filter, sample)))
			continue;
		printer->print(printer, sample, &pen);
		count += sample->record.type == PERF_RECORD_SAMPLE;
	}
	printer->slot_samples[batch->slot] = count;
	return NULL;
}

struct error *printer_write(struct json_printer *printer, struct outbuf *text)
{
	size_t skipped = printer->omits_comma, size = text->size;

	if (!size)
		return NULL;
	text->size = 0;
	if (printer->held && (spool_left(printer->held) || memchr(text->data, STACK_MARK, size))) {
		TRY(spool_write(printer->held, &size, sizeof(size)));
		return spool_write(printer->held, text->data, size);
	}
	printer->omits_comma = false;
	printer->bytes += size - skipped;
	return sink_write(printer->sink, text->data + skipped, size - skipped);
}

static struct error *write_batch(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	struct json_printer *printer = container_of(self, struct json_printer, consumer);

	printer->samples += printer->slot_samples[batch->slot];
	return printer_write(printer, out);
}

void printer_init(struct json_printer *printer, const struct session *session,
		  const struct sink *sink,
		  void (*print)(const struct json_printer *self, const struct sample *sample,
				const struct json_pen *pen))
{
	const struct header *header = session->header;

	*printer = (struct json_printer){
		{ needs, NULL, print_batch, write_batch,
		  .wants_kernel_symbols = may_sample_kernel(header) },
		session,
		sink,
		print,
		.fields = xcalloc(header->events.count, sizeof(*printer->fields)),
		.frames = xcalloc(session->workers, sizeof(*printer->frames)),
		.slot_samples = xcalloc(session->slots, sizeof(*printer->slot_samples)),
	};
	vec_each(event, &header->events)
		json_fields_init(&printer->fields[(*event)->index], *event);
}

void printer_free(struct json_printer *printer)
{
	for (size_t i = 0; i < printer->session->header->events.count; i++)
		json_fields_free(&printer->fields[i]);
	free(printer->fields);
	frame_texts_free_array(printer->frames, printer->session->workers);
	free(printer->slot_samples);
}
