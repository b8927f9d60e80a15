#include "view/report/stats.h"

#include "pipeline/pipeline.h"
#include "view/header/header_text.h"
#include "view/report/report.h"

struct record_counter {
	struct consumer consumer;
	struct event_counts *events;
};

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_LOST_SAMPLES;
}

void count_record(struct event_counts *events, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		events[record->event->index].samples++;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && record->event)
		events[record->event->index].lost += record_lost_count(record);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct record_counter *counter = container_of(consumer, struct record_counter, consumer);

	batch_each(sample, batch)
		count_record(counter->events, &sample->record);
	return NULL;
}

/* With its share, if `total` is not 0. */
static void print_count(struct outbuf *out, const char *name, uint64_t count, uint64_t total,
			bool shows_empty)
{
	if (!count && !shows_empty)
		return;
	out_printf(out, "%16s events: %10" PRIu64, name, count);
	if (total)
		out_printf(out, "  (%4.1f%%)", percent_of(count, total));
	out_char(out, '\n');
}

static void print_totals(struct outbuf *out, const struct recording_totals *totals,
			 bool shows_empty)
{
	uint64_t total = totals->unknown_records;

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		total += record_type_name(type) ? totals->records[type] : 0;
	out_text(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", total, 0, true);
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		if (record_type_name(type))
			print_count(out, record_type_name(type), totals->records[type], total,
				    shows_empty);
	print_count(out, "UNKNOWN", totals->unknown_records, total, false);
}

void out_record_counts(struct outbuf *out, const struct session *session,
		       const struct event_counts *events, bool shows_empty)
{
	print_totals(out, session->totals, shows_empty);
	vec_each(event, &session->header->events) {
		struct event_counts counts = events[(*event)->index];

		if (!counts.samples && !counts.lost && !shows_empty)
			continue;
		out_name(out, (*event)->name);
		out_text(out, " stats:\n");
		print_count(out, "SAMPLE", counts.samples, 0, shows_empty);
		print_count(out, "LOST_SAMPLES", counts.lost, 0, false);
	}
}

struct error *report_stats(struct session *session, const struct report_options *options,
			   const struct sink *sink)
{
	const struct header *header = session->header;
	autofree struct event_counts *events = xcalloc(header->events.count, sizeof(*events));
	struct record_counter counter = {
		.consumer = { .needs = needs_every_sample,
			      .wants_record = wants_record,
			      .consume = consume,
			      .ignores_machine = !session->filter },
		.events = events,
	};
	struct consumer *consumer = &counter.consumer;
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(pipeline_run(session, &consumer, 1));
	if (options->shows_header)
		header_describe(header, options->shows_full_header, &out);
	out_record_counts(&out, session, events, options->shows_empty);
	return sink_flush(sink, &out);
}
