/* A session with no file behind it, whose consumers are fed by hand. */
#pragma once

#include "format/header_builder.h"
#include "model/consumer.h"

enum {
	MADE_UP_THREADS = 4
};

struct made_up {
	struct session session;
	struct header header;
	struct recording_totals totals;
	struct reporter reporter;
	struct thread threads[MADE_UP_THREADS]; /* with tids from 1 */
};

static inline void made_up_init(struct made_up *self)
{
	*self = (struct made_up){ .header.name = "made up" };
	self->session = (struct session){ .header = &self->header,
					  .totals = &self->totals,
					  .reporter = &self->reporter,
					  .strings = strpool_new(),
					  .workers = 1 };
	for (uint32_t i = 0; i < MADE_UP_THREADS; i++)
		self->threads[i] =
			(struct thread){ 1, (int32_t)i + 1, i, .fork_time = NO_TIME, NO_TIME };
}

static inline struct event *made_up_event(struct made_up *self)
{
	struct event *event = arena_alloc(&self->header.arena, sizeof(*event));

	event->name = "event";
	event->index = (uint32_t)self->header.events.count;
	event->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	event->attr.sample_period = 1;
	vec_push(&self->header.events, event);
	return event;
}

/* As a batch of its own. */
static inline struct error *made_up_feed(struct made_up *self, struct consumer *consumer,
					 size_t thread, struct record record)
{
	struct sample sample = { record, &self->threads[thread], "comm" };
	const struct batch batch = { .samples = &sample, .count = 1 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	self->session.quality.last_time = record.time;
	if (consumer->work)
		TRY(consumer->work(consumer, &batch, &out));
	return consumer->consume(consumer, &batch, &out);
}

static inline void made_up_free(struct made_up *self)
{
	intmap_free(&self->session.analyses);
	strpool_free(self->session.strings);
	header_free(&self->header);
}
