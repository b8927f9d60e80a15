/* The rows of `samples`, and of each tracepoint's table. */
#include "model/frames.h"
#include "query/tables/held_rows.h"
#include "query/tables/tracepoints.h"

struct event_rows {
	struct tracepoint_plan tracepoint;
	const struct text *name;
	bool has_stacks; /* and they are wanted */
};

struct sample_rows {
	struct consumer consumer;
	struct filler *filler;
	struct sql_table *samples;
	bool wants_frames, wants_lines;
	VEC(struct event_rows) events;
};

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct sample_rows *self = container_of(consumer, struct sample_rows, consumer);
	const struct event_rows *rows = &self->events.items[event->index];

	if (rows->has_stacks)
		return NEED_STACK;
	if (self->wants_frames)
		return NEED_FRAME;
	return self->samples->is_wanted || rows->tracepoint.table ? NEED_RECORD : NEED_NOTHING;
}

static void set_weight(struct sql_table *table, const struct record *record)
{
	struct sample_details details;

	if (!(record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)) {
		row_set_null(table, SAMPLE_WEIGHT);
		return;
	}
	sample_details(record, &details);
	row_set(table, SAMPLE_WEIGHT, details.weight);
}

static inline void add_sample(struct sample_rows *self, const struct sample *sample,
			      const struct event_rows *rows)
{
	const struct record *record = &sample->record;
	struct sql_table *table = self->samples;

	row_set(table, SAMPLE_EVENT, rows->name->id);
	row_set(table, SAMPLE_PERIOD, record->period);
	row_set_if(table, SAMPLE_IP, event_has(record->event, PERF_SAMPLE_IP), record->ip);
	if (self->wants_frames) {
		const struct frame *frame = sample->frame;

		row_set_sampled_frame(table, frame);
		row_set_name(self->filler, table, SAMPLE_MODULE,
			     frame->binary ? frame->module : NULL);
	}
	row_set(table, SAMPLE_IN_KERNEL, record_cpumode(record) == PERF_RECORD_MISC_KERNEL);
	row_set_if(table, SAMPLE_ADDR, event_has(record->event, PERF_SAMPLE_ADDR), record->addr);
	if (row_wants(table, SAMPLE_WEIGHT))
		set_weight(table, record);
	if (self->wants_lines) {
		struct source_sites sites = frame_sources(sample->frame);

		row_set_site(self->filler, table, SAMPLE_SOURCE_FILE,
			     sites.count ? sites.items : NULL);
	}
	row_end(table);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct sample_rows *self = container_of(consumer, struct sample_rows, consumer);

	batch_each(at, batch) {
		if (at->record.type != PERF_RECORD_SAMPLE)
			continue;

		struct event_rows *rows = &self->events.items[at->record.event->index];
		struct sql_table *tracepoint = rows->tracepoint.table;
		const struct moment moment = { at->thread, at->comm,
					       rows->has_stacks ? at->stack : NULL, at->record.time,
					       at->record.cpu };

		if (self->samples->is_wanted) {
			row_set_moment(self->filler, self->samples, moment);
			add_sample(self, at, rows);
		} else {
			filler_stack(self->filler, moment.stack);
		}
		if (tracepoint) {
			row_set_moment(self->filler, tracepoint, moment);
			tracepoint_set_fields(&rows->tracepoint, at->record.raw);
			row_end(tracepoint);
		}
	}
	return NULL;
}

static void free_rows(struct consumer *consumer)
{
	struct sample_rows *self = container_of(consumer, struct sample_rows, consumer);

	vec_each(rows, &self->events)
		tracepoint_plan_free(&rows->tracepoint);
	vec_free(&self->events);
	free(self);
}

struct consumer *fill_samples(struct filler *filler)
{
	struct sample_rows *self = xcalloc(1, sizeof(*self));
	struct sql_table *samples = filler_table(filler, TABLE_SAMPLES);
	bool is_needed = false;

	self->consumer = (struct consumer){ .needs = needs, .consume = consume, .free = free_rows };
	self->filler = filler;
	self->samples = samples;
	self->wants_lines = filler_wants_lines(filler, samples, SAMPLE_SOURCE_FILE);
	self->wants_frames = self->wants_lines || row_wants(samples, SAMPLE_FUNCTION) ||
			     row_wants(samples, SAMPLE_MODULE);
	vec_each(event, &filler->session->header->events) {
		struct event_rows rows = { tracepoint_plan_of(filler->tables, *event),
					   filler_name(filler, (*event)->name) };
		const struct sql_table *tracepoint = rows.tracepoint.table;

		rows.has_stacks = event_has_stacks(*event) &&
				  (filler_wants_stacks(filler, samples) ||
				   (tracepoint && filler_wants_stacks(filler, tracepoint)));
		vec_push(&self->events, rows);
		is_needed |= needs(&self->consumer, *event) != NEED_NOTHING;
	}
	if (is_needed)
		return &self->consumer;
	free_rows(&self->consumer);
	return NULL;
}
