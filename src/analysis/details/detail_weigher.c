#include "analysis/details/detail_weigher.h"

struct detail_weigher {
	struct consumer consumer;
	struct session *session;
	const struct detail_weighing *weighing;
	struct span_sink *sink;
	struct detail_worker *workers;
};

bool details_are_recorded(const struct header *header, bool (*takes)(const struct event *event))
{
	vec_each(event, &header->events)
		if (takes(*event))
			return true;
	return false;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	struct detail_weigher *weigher = container_of(consumer, struct detail_weigher, consumer);

	if (!weigher->weighing->takes(event))
		return NEED_NOTHING;
	return weigher->weighing->uses_own_code ? weigher->sink->need : NEED_RECORD;
}

static struct error *weigh_batch(struct consumer *consumer, const struct batch *batch,
				 struct outbuf *out)
{
	struct detail_weigher *weigher = container_of(consumer, struct detail_weigher, consumer);
	struct detail_worker *worker = &weigher->workers[consumer->work ? batch->worker : 0];
	struct span_sink *sink = weigher->sink;
	struct sample_details details;

	worker->session = weigher->session;
	worker->sink = consumer->work ? sink->for_batch(sink, batch) : sink;
	worker->resolver = batch->resolver;
	worker->ignored_labels = sink->ignored_labels;
	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		if (record->type != PERF_RECORD_SAMPLE || !weigher->weighing->takes(record->event))
			continue;

		struct span span = { record->event,
				     sample->thread,
				     sample->comm,
				     sink->need >= NEED_FRAME ? sample->frame : NULL,
				     sink->need >= NEED_STACK ? sample->stack : NULL,
				     sample,
				     .start = record->time,
				     .end = record->time,
				     .weight = record->period,
				     .cpu = record->cpu };

		sample_details(record, &details);
		weigher->weighing->weigh(worker, &span, &details);
	}
	return NULL;
}

static void free_weigher(struct consumer *consumer)
{
	struct detail_weigher *weigher = container_of(consumer, struct detail_weigher, consumer);

	for (unsigned i = 0; i < weigher->session->workers; i++) {
		struct detail_worker *worker = &weigher->workers[i];

		if (worker->places)
			places_free(worker->places);
		data_symbols_free(&worker->variables);
		vec_free(&worker->labels);
		intmap_free(&worker->texts);
		vec_free(&worker->frames);
		vec_free(&worker->branches);
		outbuf_free(&worker->text);
	}
	free(weigher->workers);
	free(weigher);
}

struct consumer *detail_weigher_open(struct session *session,
				     const struct detail_weighing *weighing, struct span_sink *sink)
{
	struct detail_weigher *weigher = xmalloc(sizeof(*weigher));

	*weigher = (struct detail_weigher){
		{ needs, .free = free_weigher,
		  .order = sink->for_batch ? ORDER_NONE : ORDER_TOTAL },
		session,
		weighing,
		sink,
		xcalloc(session->workers, sizeof(struct detail_worker)),
	};
	*(sink->for_batch ? &weigher->consumer.work : &weigher->consumer.consume) = weigh_batch;
	return &weigher->consumer;
}

const char *worker_take_text(struct detail_worker *worker)
{
	const char *text = strpool_add(worker->session->strings, outbuf_string(&worker->text));

	worker->text.size = 0;
	return text;
}

static struct frame_labels *labels_of(struct detail_worker *worker, const struct frame *frame)
{
	if (unlikely(!worker->places))
		worker->places = places_new(worker->session, (struct place_options){ 0 });
	vec_extend(&worker->labels, (size_t)frame->index + 1);
	return &worker->labels.items[frame->index];
}

const char *offset_label(struct detail_worker *worker, const struct frame *frame)
{
	struct frame_labels *labels = labels_of(worker, frame);

	if (!labels->offset)
		labels->offset = places_symbol_offset(worker->places, frame);
	return labels->offset;
}

const char *function_label(struct detail_worker *worker, const struct frame *frame)
{
	if (!frame->function)
		return offset_label(worker, frame);

	struct frame_labels *labels = labels_of(worker, frame);

	if (!labels->function) {
		out_printf(&worker->text, "[%c] %s", frame->level, frame->function);
		labels->function = worker_take_text(worker);
	}
	return labels->function;
}

const char *line_label(struct detail_worker *worker, const struct frame *frame)
{
	struct frame_labels *labels = labels_of(worker, frame);

	if (!labels->line)
		labels->line = places_source_line(worker->places, frame, 0);
	return labels->line;
}
