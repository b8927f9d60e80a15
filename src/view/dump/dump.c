#include "view/dump/dump.h"

#include "model/group_reads.h"
#include "pipeline/pipeline.h"
#include "view/dump/fields.h"
#include "view/report/stats.h"

enum {
	ROW_BYTES = 16,
	ROW_ROOM = 16 + 4 * ROW_BYTES + NUMBER_ROOM,
};

struct record_dump {
	struct consumer consumer;
	struct session *session;
	const struct sink *sink;
	struct consumer *script; /* or NULL */
	uint64_t sample_type;	 /* what any event has */
	struct group_reads groups;
	struct event_counts *counts;
};

/* Of any event, as a leader's record stands for its members' samples too. */
static enum need needs(struct consumer *self, const struct event *unused)
{
	const struct record_dump *dump = container_of(self, struct record_dump, consumer);

	return dump->script ? filter_need(dump->session->filter) : NEED_RECORD;
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	return true;
}

static void out_hex_rows(struct outbuf *out, const uint8_t *bytes, size_t size)
{
	for (size_t row = 0; row < size; row += ROW_BYTES) {
		char *at = mempcpy(out_reserve(out, ROW_ROOM), ".  ", 3);

		at = put_hex_byte(put_hex_byte(at, (uint8_t)(row >> 8)), (uint8_t)row);
		*at++ = ':';
		*at++ = ' ';
		for (size_t i = row; i < row + ROW_BYTES; i++) {
			*at++ = ' ';
			at = i < size ? put_hex_byte(at, bytes[i]) : mempcpy(at, "  ", 2);
		}
		at = mempcpy(at, "  ", 2);
		for (size_t i = row; i < row + ROW_BYTES; i++)
			*at++ = (char)(i >= size			    ? ' '
				       : bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i]
									    : '.');
		*at++ = '\n';
		out_commit(out, at);
	}
}

static void out_cpu_and_time(struct outbuf *out, const struct record_dump *dump,
			     const struct record *record)
{
	const struct event *first = dump->session->header->events.items[0];

	if (record->type == RECORD_ATTR ||
	    (record->type != PERF_RECORD_SAMPLE && !first->attr.sample_id_all)) {
		out_text(out, "-1 -1 ");
		return;
	}
	if (dump->sample_type & PERF_SAMPLE_CPU)
		out_printf(out, "%" PRIu32 " ", record->event ? (uint32_t)record->cpu : 0);
	if (dump->sample_type & PERF_SAMPLE_TIME)
		out_printf(out, "%" PRIu64 " ", record->event ? record->time : 0);
}

static void out_record_head(struct outbuf *out, const struct record_dump *dump,
			    const struct record *record)
{
	const struct header *header = dump->session->header;
	struct record_place place = pipeline_place_of(dump->session, record);
	unsigned size = load_u16(record->bytes + offsetof(struct perf_event_header, size),
				 record->swap); /* without any payload */

	/* perf counts from the end of a pipe's header. */
	place.offset -= header->is_pipe_format ? MIN(place.offset, (uint64_t)PIPE_HEADER_SIZE) : 0;
	out_printf(out, "\n%#" PRIx64 "@", place.offset);
	out_name(out, header->is_pipe_format ? "pipe" : place.file);
	out_printf(out, " [%#x]: event: %" PRIu32 "\n.\n. ... raw event: size %u bytes\n", size,
		   record->type, size);
	out_hex_rows(out, record->bytes, size);
	out_char(out, '\n');
	out_cpu_and_time(out, dump, record);
	out_printf(out, "%#" PRIx64 " [%#x]: ", place.offset, size);
}

static const char *sampled_file(const struct sample *sample)
{
	unsigned mode = record_cpumode(&sample->record);
	const struct map *map = maps_find(mode == PERF_RECORD_MISC_KERNEL ? sample->kernel_maps
					  : mode == PERF_RECORD_MISC_USER ? sample->user_maps
									  : NULL,
					  sample->record.ip);

	if (map && !map->is_backdrop)
		return map->binary->identity.path;
	return mode == PERF_RECORD_MISC_HYPERVISOR ? "[hypervisor]" : "<not found>";
}

static struct error *add_script_lines(struct record_dump *dump, const struct batch *batch,
				      struct sample sample, struct outbuf *out)
{
	struct consumer *script = dump->script;
	const struct record *record = &sample.record;
	struct batch one = *batch;

	if (!script || !(record->type == PERF_RECORD_SAMPLE
				 ? script->needs(script, record->event) != NEED_NOTHING
				 : script->wants_record(script, record->type)))
		return NULL;
	one.samples = &sample;
	one.count = 1;
	return (script->work ?: script->consume)(script, &one, out);
}

static struct error *add_sample(struct record_dump *dump, const struct batch *batch,
				const struct sample *sample, struct outbuf *out)
{
	count_record(dump->counts, &sample->record);
	out_text(out, " ... thread: ");
	out_name(out, sample->comm);
	out_printf(out, ":%" PRId32 "\n ...... dso: ", sample->record.tid);
	out_name(out, sampled_file(sample));
	out_char(out, '\n');
	return add_script_lines(dump, batch, *sample, out);
}

static struct error *add_record(struct record_dump *dump, const struct batch *batch,
				const struct sample *sample, struct outbuf *out)
{
	const struct header *header = dump->session->header;
	struct sample_details details;

	out_record_head(out, dump, &sample->record);
	if (sample->record.type != PERF_RECORD_SAMPLE) {
		count_record(dump->counts, &sample->record);
		dump_side_fields(out, batch->resolver, sample);
		return add_script_lines(dump, batch, *sample, out);
	}
	dump_sample_fields(out, header, sample);
	if (!event_has(sample->record.event, PERF_SAMPLE_READ))
		return add_sample(dump, batch, sample, out);
	sample_details(&sample->record, &details);
	for (size_t i = 0; i < details.read.count; i++) {
		struct sample member = *sample;

		if (group_reads_member(&dump->groups, header, &details.read, i, &member.record))
			TRY(add_sample(dump, batch, &member, out));
	}
	return NULL;
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct record_dump *dump = container_of(self, struct record_dump, consumer);

	batch_each(sample, batch)
		TRY(add_record(dump, batch, sample, out));
	return sink_flush(dump->sink, out);
}

struct error *dump_records_with_lines(struct session *session, struct consumer *script,
				      const struct sink *sink)
{
	autofree struct event_counts *counts =
		xcalloc(session->header->events.count, sizeof(*counts));
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct record_dump dump = {
		{ needs, wants_record, .consume = consume, .wants_whole_groups = true },
		session,
		sink,
		script,
		.counts = counts,
	};
	struct consumer *consumer = &dump.consumer;

	vec_each(event, &session->header->events)
		dump.sample_type |= (*event)->attr.sample_type;

	struct error *error = pipeline_run(session, &consumer, 1);

	group_reads_free(&dump.groups);
	if (error || script)
		return error;
	out_record_counts(&out, session, counts, false);
	return sink_flush(sink, &out);
}

struct error *dump_records(struct session *session, const struct sink *sink)
{
	return dump_records_with_lines(session, NULL, sink);
}
