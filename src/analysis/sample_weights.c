/* The weights under which each sample is a span of its own: period, samples and field:NAME. */
#include <stdatomic.h>

#include "analysis/weight.h"

enum sample_measure {
	MEASURE_PERIOD,
	MEASURE_ONE,
	MEASURE_FIELD
};

struct sample_weigher {
	struct consumer consumer;
	struct span_sink *sink;
	const struct reporter *reporter;
	enum sample_measure measure;
	const char *field_name;
	const struct tp_field **fields; /* by event; NULL where it has no such number */
	atomic_uint_fast64_t negatives;
};

static const struct tp_field *numeric_field(const struct event *event, const char *name)
{
	const struct tp_field *field = event_field(event, name);

	return field && field->kind == TP_INTEGER && !field->is_pointer ? field : NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	struct sample_weigher *weigher = container_of(consumer, struct sample_weigher, consumer);

	if (weigher->measure == MEASURE_FIELD && !weigher->fields[event->index])
		return NEED_NOTHING;
	return weigher->sink->need;
}

/* False if the sample has no such weight. */
static bool weigh(struct sample_weigher *weigher, const struct record *record, uint64_t *weight)
{
	if (weigher->measure != MEASURE_FIELD) {
		*weight =
			weigher->measure == MEASURE_PERIOD ? record->period : 1U + record->repeats;
		return true;
	}

	const struct tp_field *field = weigher->fields[record->event->index];

	if (!field)
		return false;
	*weight = tp_field_integer(field, record->raw);
	if (field->is_signed && (int64_t)*weight < 0) {
		weigher->negatives++;
		*weight = 0;
	}
	return true;
}

static struct error *weigh_batch(struct consumer *consumer, const struct batch *batch,
				 struct outbuf *out)
{
	struct sample_weigher *weigher = container_of(consumer, struct sample_weigher, consumer);
	struct span_sink *sink = weigher->sink->for_batch
					 ? weigher->sink->for_batch(weigher->sink, batch)
					 : weigher->sink;
	struct span span = { 0 };

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];
		const struct record *record = &sample->record;

		if (record->type != PERF_RECORD_SAMPLE || !weigh(weigher, record, &span.weight))
			continue;
		span.event = record->event;
		span.thread = sample->thread;
		span.comm = sample->comm;
		span.frame = sink->need >= NEED_FRAME ? sample->frame : NULL;
		span.stack = sink->need >= NEED_STACK ? sample->stack : NULL;
		span.sample = sample;
		span.start = span.end = record->time;
		span.cpu = record->cpu;
		span.repeats = record->repeats;
		span_send(sink, &span, batch->resolver);
	}
	return NULL;
}

static struct error *finish(struct consumer *consumer)
{
	struct sample_weigher *weigher = container_of(consumer, struct sample_weigher, consumer);

	if (weigher->negatives)
		report_warning(weigher->reporter,
			       "%s is negative in %" PRIu64 " samples, which weigh nothing",
			       weigher->field_name, (uint64_t)weigher->negatives);
	return NULL;
}

static void free_weigher(struct consumer *consumer)
{
	free(container_of(consumer, struct sample_weigher, consumer)->fields);
	free(consumer);
}

static struct sample_weigher *weigher_new(struct session *session, struct span_sink *sink,
					  enum sample_measure measure)
{
	struct sample_weigher weigher = {
		.consumer = { .needs = needs,
			      .work = sink->for_batch ? weigh_batch : NULL,
			      .consume = sink->for_batch ? NULL : weigh_batch,
			      .finish = finish,
			      .free = free_weigher,
			      .order = sink->for_batch ? ORDER_NONE : ORDER_TOTAL,
			      .takes_sums = sink->takes_sums && measure != MEASURE_FIELD &&
					    !filter_has_window(session->filter) },
		.sink = sink,
		.reporter = session->reporter,
		.measure = measure,
	};

	return xmemdup(&weigher, sizeof(weigher));
}

static struct consumer *open_period(struct session *session, const char *argument,
				    struct span_sink *sink)
{
	return &weigher_new(session, sink, MEASURE_PERIOD)->consumer;
}

static struct consumer *open_samples(struct session *session, const char *argument,
				     struct span_sink *sink)
{
	return &weigher_new(session, sink, MEASURE_ONE)->consumer;
}

static struct consumer *open_field(struct session *session, const char *name,
				   struct span_sink *sink)
{
	struct sample_weigher *weigher = weigher_new(session, sink, MEASURE_FIELD);

	weigher->field_name = name;
	weigher->fields = xcalloc(session->header->events.count, sizeof(const struct tp_field *));
	vec_each(event, &session->header->events)
		weigher->fields[(*event)->index] = numeric_field(*event, name);
	return &weigher->consumer;
}

static struct error *check_nothing(const struct header *header, const char *argument)
{
	return NULL;
}

static struct error *check_field(const struct header *header, const char *name)
{
	vec_each(event, &header->events)
		if (numeric_field(*event, name) && event_has(*event, PERF_SAMPLE_RAW))
			return NULL;
	return error_new("no event in %s has a numeric field '%s'; record a tracepoint that has: "
			 "dwell record -g -e SYSTEM:EVENT -- COMMAND",
			 header->name, name);
}

static const struct weight period_weight = {
	.name = "period",
	.help = "each sample's period",
	.is_per_event = true,
	.check = check_nothing,
	.open = open_period,
};
REGISTER(dwell_weights, period_weight);

static const struct weight samples_weight = {
	.name = "samples",
	.help = "1 for each sample",
	.is_per_event = true,
	.check = check_nothing,
	.open = open_samples,
};
REGISTER(dwell_weights, samples_weight);

static const struct weight field_weight = {
	.name = "field:",
	.help = "a numeric field of a tracepoint",
	.is_per_event = true,
	.check = check_field,
	.open = open_field,
};
REGISTER(dwell_weights, field_weight);
