/* --to-ctf. Workers encode the events' fields, which are then dealt to the streams in order. */
#include "export/ctf/records.h"
#include "export/ctf/samples.h"
#include "export/ctf/streams.h"
#include "export/ctf/target.h"
#include "export/export.h"
#include "export/stacks.h"
#include "format/context_records.h"
#include "format/losses.h"
#include "pipeline/pipeline.h"

/* In a batch's output, `size` bytes of fields follow each of these. */
struct ctf_entry {
	uint64_t time;
	uint64_t lost; /* if not 0, it is no event */
	uint32_t id, size;
	int32_t cpu;
};

struct ctf {
	struct consumer consumer;
	struct session *session;
	const struct export_options *options;
	struct export_totals *totals;
	struct atomic_directory directory;
	struct ctf_metadata metadata;
	struct ctf_streams streams;
	const struct ctf_class **plans; /* for each event */
	struct frame_texts *frames;	/* for each worker */
	uint64_t timed_losses;
	struct outbuf counter_fields;
	struct arena arena;
};

static void ctf_free(struct ctf *ctf)
{
	atomic_directory_close(&ctf->directory);
	ctf_metadata_free(&ctf->metadata);
	ctf_streams_free(&ctf->streams);
	frame_texts_free_array(ctf->frames, ctf->session->workers);
	outbuf_free(&ctf->counter_fields);
	arena_free(&ctf->arena);
}

static enum need needs(struct consumer *self, const struct event *event)
{
	return filter_need(container_of(self, struct ctf, consumer)->session->filter);
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	const struct export_options *options = container_of(self, struct ctf, consumer)->options;

	return type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES ||
	       (options->all_records && ctf_record_place(type) >= 0) ||
	       (options->arguments && type == PERF_RECORD_READ);
}

/* A LOST_SAMPLES record with no time is a closing total, which counts the same losses again. */
static uint64_t timed_loss(const struct record *record)
{
	bool is_loss =
		record->type == PERF_RECORD_LOST ||
		(record->time && record->time != NO_TIME && !(record->misc & MISC_LOST_BY_FILTER));

	return is_loss && !loss_spares_samples(record) ? record_lost_count(record) : 0;
}

/* False if the record has no place in the trace. As in perf, those of --all have no CPU. */
static NEVER_INLINE bool encode_record(const struct ctf *ctf, const struct sample *side,
				       struct ctf_entry *entry, struct outbuf *out)
{
	const struct record *record = &side->record;
	int place = ctf_record_place(record->type);

	if (ctf->options->arguments && record_is_arguments(record)) {
		entry->id = ctf_arguments_id(ctf->session->header);
		entry->cpu = -1;
		ctf_out_arguments(out, side);
		return true;
	}
	if (place < 0) {
		entry->lost = timed_loss(record);
		return entry->lost;
	}
	entry->id = (uint32_t)(ctf->session->header->events.count + (size_t)place);
	entry->cpu = -1;
	ctf_out_record(out, record);
	return true;
}

static struct error *encode_batch(struct consumer *self, const struct batch *batch,
				  struct outbuf *out)
{
	const struct ctf *ctf = container_of(self, struct ctf, consumer);
	const struct filter *filter = ctf->session->filter;

	batch_each(sample, batch) {
		const struct record *record = &sample->record;
		struct ctf_entry entry = { .time = record->time, .cpu = record->cpu };
		size_t start = out->size;

		if (unlikely(filter) && !(record->type == PERF_RECORD_SAMPLE
						  ? filter_admits(filter, sample)
						  : filter_admits_time(filter, record->time)))
			continue;
		out_commit(out, out_reserve(out, sizeof(entry)) + sizeof(entry));
		if (likely(record->type == PERF_RECORD_SAMPLE)) {
			entry.id = record->event->index;
			ctf_out_sample(out, ctf->plans[entry.id], record);
			if (ctf->frames)
				ctf_out_symbols(out, sample, batch->resolver,
						&ctf->frames[batch->worker]);
		} else if (!encode_record(ctf, sample, &entry, out)) {
			out->size = start;
			continue;
		}
		entry.size = (uint32_t)(out->size - start - sizeof(entry));
		memcpy(out->data + start, &entry, sizeof(entry));
	}
	return NULL;
}

static struct error *deal_batch(struct consumer *self, const struct batch *batch,
				struct outbuf *out)
{
	struct ctf *ctf = container_of(self, struct ctf, consumer);
	size_t event_count = ctf->session->header->events.count;
	struct ctf_entry entry;

	for (size_t at = 0; at < out->size; at += entry.size) {
		memcpy(&entry, out->data + at, sizeof(entry));
		at += sizeof(entry);
		if (unlikely(entry.lost)) {
			ctf->timed_losses += entry.lost;
			TRY(ctf_add_loss(&ctf->streams, entry.cpu, entry.time, entry.lost));
			continue;
		}
		++*(entry.id < event_count ? &ctf->totals->samples : &ctf->totals->other_records);
		TRY(ctf_add_event(&ctf->streams, entry.cpu, entry.id, entry.time,
				  (struct bytes){ (const uint8_t *)out->data + at, entry.size }));
	}
	return NULL;
}

static struct error *convert_samples(struct ctf *ctf)
{
	struct session *session = ctf->session;
	const struct header *header = session->header;
	struct consumer *consumer = &ctf->consumer;

	ctf->plans = arena_alloc(&ctf->arena, header->events.count * sizeof(void *));
	vec_each(event, &header->events) {
		TRY(ctf_declare_sample(&ctf->metadata, *event, &ctf->arena,
				       &ctf->plans[(*event)->index]));
		if (ctf->options->symbols)
			ctf_declare_symbols(&ctf->metadata);
		ctf_end_event(&ctf->metadata);
	}
	if (ctf->options->all_records)
		ctf_declare_records(&ctf->metadata, (uint32_t)header->events.count);
	if (ctf->options->arguments)
		ctf_declare_arguments(&ctf->metadata, header);
	if (ctf->options->symbols) {
		ctf->frames = xcalloc(session->workers, sizeof(*ctf->frames));
		consumer->wants_kernel_symbols = may_sample_kernel(header);
	}
	TRY(pipeline_run(session, &consumer, 1));

	/* Only the recorder's closing totals know of these, so no --time can be said to hold them.
	 */
	if (!filter_has_window(session->filter) && session->quality.lost > ctf->timed_losses)
		return ctf_add_stray_loss(&ctf->streams, session->quality.lost - ctf->timed_losses);
	return NULL;
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct ctf *ctf = self;
	struct outbuf *fields = &ctf->counter_fields;

	if (!filter_admits_time(ctf->session->filter, round->end.time))
		return NULL;
	for (size_t i = 0; i < round->cells.count; i++) {
		const struct counter_row *row = &round->cells.rows[i];

		if (!row->is_supported)
			continue;
		fields->size = 0;
		ctf_out_counter(fields, row);
		TRY(ctf_add_event(&ctf->streams, row->place->cpu, row->event->index,
				  round->end.time, outbuf_bytes(fields)));
		ctf->totals->samples++;
	}
	return NULL;
}

static struct error *convert_counters(struct ctf *ctf)
{
	const struct header *header = ctf->session->header;

	if (ctf->options->symbols || ctf->options->all_records)
		return error_new("%s holds counts, and --symbols and --all are for samples",
				 header->name);
	vec_each(event, &header->events)
		ctf_declare_counter(&ctf->metadata, *event);

	scoped(close_consumer) struct consumer *counters = counters_new(
		ctf->session, &(struct counters_options){ AGGREGATE_ALL, ctf, take_round });

	return pipeline_run(ctf->session, &counters, 1);
}

/*
 * Readers count signed nanoseconds. Trace Compass ignores a negative offset, so a clock that is
 * ahead of the wall clock, as TAI is, has its times set back instead.
 */
static struct error *describe_trace(struct ctf *ctf)
{
	const struct header *header = ctf->session->header;
	const struct clock_reference *clock = &header->clock;
	bool wall_clock = ctf->options->wall_clock;
	uint64_t offset = 0;

	if (wall_clock && (!clock->known || clock->wall_ns > INT64_MAX))
		return error_new("--tod: %s does not tie its times to the wall clock; record with "
				 "dwell, or with 'perf record -k mono'",
				 header->name);
	if (wall_clock && clock->wall_ns >= clock->clock_ns)
		offset = clock->wall_ns - clock->clock_ns;
	else if (wall_clock)
		ctf->streams.time_origin = clock->clock_ns - clock->wall_ns;
	ctf->streams.time_limit = INT64_MAX - offset;
	ctf_metadata_start(&ctf->metadata, header, wall_clock ? &offset : NULL);
	return NULL;
}

struct error *export_ctf(struct session *session, const struct export_options *options,
			 struct export_totals *totals)
{
	scoped(ctf_free) struct ctf ctf = {
		{ needs, wants_record, encode_batch, deal_batch }, session, options, totals
	};
	struct sink metadata;
	bool exists;

	TRY(ctf_check_replaceable(options->path, &exists));
	TRY(describe_trace(&ctf));
	atomic_directory_init(&ctf.directory, options->path, session->header->output_mode);
	TRY(atomic_directory_add(&ctf.directory, "metadata", &metadata));
	ctf.streams.directory = &ctf.directory;
	TRY(has_counter_data(session->header) ? convert_counters(&ctf) : convert_samples(&ctf));
	TRY(ctf_streams_finish(&ctf.streams));
	totals->bytes = ctf.streams.bytes + ctf.metadata.text.size;
	TRY(sink_flush(&metadata, &ctf.metadata.text));

	/* The target may have changed meanwhile. */
	TRY(ctf_check_replaceable(options->path, &exists));
	return atomic_directory_commit(&ctf.directory, exists && options->replaces);
}
