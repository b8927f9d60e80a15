#include "rewrite/inject/inject.h"

#include "pipeline/pipeline.h"
#include "rewrite/inject/build_ids.h"
#include "rewrite/inject/kept_samples.h"
#include "rewrite/inject/weights.h"

struct copier {
	struct consumer consumer;
	const struct header *header;
	const struct inject_options *options;
	struct writer *writer;
	struct build_id_injector build_ids;
	bool *is_replaced;    /* for each event */
	size_t ids_in_header; /* BUILD_ID records that the header has taken in, yet to go by */
};

static void describe_events(struct copier *self)
{
	vec_each(entry, &self->header->events) {
		const struct event *event = *entry;
		scoped(outbuf_free) struct outbuf attr = { 0 };

		self->is_replaced[event->index] =
			injection_replaces(self->options->injection, event);
		if (self->is_replaced[event->index])
			attr_with_period(event, &attr);
		writer_add_event(self->writer,
				 &(struct writer_event){
					 attr.size ? outbuf_bytes(&attr) : event->recorded_attr,
					 event->ids.items, event->ids.count, event->name,
					 event->group_size, event->group_name });
	}
}

static void copy_features(struct copier *self)
{
	static const uint64_t no_entries;

	for (enum feature feature = 0; feature < FEATURE_BITS; feature++) {
		struct bytes contents = self->header->features[feature];

		/* The writer makes the first two anew. The third is an index of file offsets. */
		if (feature == FEATURE_BUILD_ID || feature == FEATURE_EVENT_DESC || !contents.data)
			continue;
		if (feature == FEATURE_AUXTRACE)
			contents =
				(struct bytes){ (const uint8_t *)&no_entries, sizeof(no_entries) };
		writer_set_feature(self->writer, feature, contents);
	}
	vec_each(entry, &self->header->build_ids)
		writer_add_build_id(self->writer, entry->path, &entry->id, entry->pid,
				    entry->cpumode);
}

/* The writer has its own way with what describes the recording, and with rounds. */
static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type != RECORD_ATTR && type != RECORD_EVENT_TYPE && type != RECORD_TRACING_DATA &&
	       type != RECORD_FEATURE && type != RECORD_FINISHED_ROUND;
}

static void copy_build_id(struct copier *self, const struct record *record)
{
	struct build_id_record entry = record_build_id(record);
	autofree char *path = xstrndup((const char *)entry.path.data ?: "", entry.path.size);

	if (self->ids_in_header)
		self->ids_in_header--;
	else
		writer_add_build_id(self->writer, path, &entry.id, entry.pid,
				    record_cpumode(record));
}

static struct error *copy_record(struct copier *self, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE && self->is_replaced[record->event->index])
		return NULL;
	if (record->type == RECORD_BUILD_ID) {
		copy_build_id(self, record);
		return NULL;
	}
	if (is_mmap_type(record->type) && self->options->build_ids)
		build_id_injector_see(&self->build_ids, record);
	return writer_write(self->writer, record->bytes, record->size);
}

static struct error *copy_batch(struct consumer *consumer, const struct batch *batch,
				struct outbuf *out)
{
	struct copier *self = container_of(consumer, struct copier, consumer);

	for (size_t i = 0; i < batch->count; i++)
		TRY(copy_record(self, &batch->samples[i].record));
	/* The batch's new samples were written ahead of it; a reader sorts them in by this round.
	 */
	if (batch->count)
		TRY(writer_record(self->writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
	return batch->is_idle ? writer_flush(self->writer) : NULL;
}

static struct error *run(struct session *session, struct copier *copier)
{
	enum injection injection = copier->options->injection;
	scoped(close_consumer) struct consumer *injector = NULL;

	describe_events(copier);
	copy_features(copier);
	TRY(writer_begin(copier->writer));
	if (injection == INJECT_NOTHING) {
		TRY(pipeline_run(session, &(struct consumer *){ &copier->consumer }, 1));
	} else {
		injector = injection_open(session, injection, copier->writer);
		TRY(pipeline_run(session, (struct consumer *[]){ injector, &copier->consumer }, 2));
	}
	return writer_finish(copier->writer);
}

struct error *inject(struct session *session, const struct inject_options *options)
{
	const struct header *header = session->header;
	autofree bool *is_replaced = xcalloc(header->events.count, sizeof(bool));

	TRY(injection_check(header, options->injection));

	struct copier copier = {
		{ needs_every_sample, wants_record, .consume = copy_batch,
		  .wants_whole_groups = true },
		header,
		options,
		writer_new(&(struct writer_options){ .sink = options->sink,
						     .pipe_format = options->pipe_format,
						     .swap = header->swap,
						     .extension = header->extension }),
		.is_replaced = is_replaced,
		.ids_in_header = header->is_pipe_format && !header_has(header, FEATURE_BUILD_ID)
					 ? header->build_ids.count
					 : 0,
	};

	build_id_injector_init(&copier.build_ids, session, copier.writer, options->symfs);

	struct error *error = run(session, &copier);

	build_id_injector_free(&copier.build_ids);
	writer_free(copier.writer);
	return error;
}
