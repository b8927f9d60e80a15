/* A weight that dwell lacks, with a label of each type: the time from one sample to the next. */
#include "analysis/weight.h"

static const struct label labels[] = {
	{ "size", "Size", LABEL_TEXT, "long from two seconds, else short" },
	{ "parity", "Parity", LABEL_NUMBER, "0 or 1, by turns" },
	{ "after", "After", LABEL_THREAD, "whose sample began it, if another's" },
	{ "pc", "Counter", LABEL_ADDRESS, "where it ended" },
};

struct gaps {
	struct consumer consumer;
	struct span_sink *sink;
	const char *sizes[2];
	const struct thread *thread;
	uint64_t time;
	int64_t count;
};

static enum need needs(struct consumer *consumer, const struct event *event)
{
	return container_of(consumer, struct gaps, consumer)->sink->need;
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct gaps *self = container_of(consumer, struct gaps, consumer);

	batch_each(sample, batch) {
		if (sample->record.type != PERF_RECORD_SAMPLE)
			continue;

		uint64_t length = sample->record.time - self->time;
		const struct span span = {
			.thread = sample->thread,
			.comm = sample->comm,
			.frame = self->sink->need >= NEED_FRAME ? sample->frame : NULL,
			.stack = self->sink->need == NEED_STACK ? sample->stack : NULL,
			.start = self->time,
			.end = sample->record.time,
			.weight = length,
			.cpu = sample->record.cpu,
			.labels = { { .text = self->sizes[length >= 2 * NS_PER_SECOND] },
				    { .number = self->count % 2 },
				    { .thread = self->thread == sample->thread ? NULL
									       : self->thread },
				    { .address = sample->record.ip } },
		};

		if (self->thread) {
			span_send(self->sink, &span, batch->resolver);
			self->count++;
		}
		self->thread = sample->thread;
		self->time = span.end;
	}
	return NULL;
}

static void free_gaps(struct consumer *consumer)
{
	free(container_of(consumer, struct gaps, consumer));
}

static struct consumer *open_gaps(struct session *session, const char *argument,
				  struct span_sink *sink)
{
	struct gaps *self = xmalloc(sizeof(*self));

	*self = (struct gaps){
		{ needs, .consume = consume, .free = free_gaps },
		sink,
		{ strpool_add(session->strings, "short"), strpool_add(session->strings, "long") },
	};
	return &self->consumer;
}

static struct error *check(const struct header *header, const char *argument)
{
	return header_has_stacks(header) ? NULL : error_new("%s has no stacks", header->name);
}

static const struct weight gap_time = {
	.name = "gap-time",
	.help = "the time since the sample before",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.check = check,
	.open = open_gaps,
};
REGISTER(dwell_weights, gap_time);
