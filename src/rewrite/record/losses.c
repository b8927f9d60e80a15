#include "rewrite/record/losses.h"

#include <limits.h>

#include "capture/open.h"
#include "capture/side_records.h"
#include "format/losses.h"
#include "rewrite/record/entry_clocks.h"

enum {
	LARGEST_TRACKING_RECORD = PATH_MAX + 256
};

static bool counts_losses(const struct live_event *event)
{
	return event->attr.read_format & PERF_FORMAT_LOST;
}

static uint64_t trailer_time(const struct live_event *event, const struct perf_event_header *header)
{
	const uint64_t *end = (const uint64_t *)header + header->size / sizeof(uint64_t);

	return end[-1 - __builtin_popcountll(event->attr.sample_type &
					     (PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER))];
}

static uint64_t tracking_lost(const struct recorded_events *events, const struct ring *ring)
{
	size_t cpu = (size_t)(ring - events->tracking_rings.items);

	return event_lost_on_cpu(events->tracking.all.items, &events->tracked, cpu);
}

/* The id is 0, which readers take for the first event's. */
static void put_lost_names(const struct recorded_events *events, const struct ring *ring,
			   uint64_t count, uint64_t start, uint64_t end, struct outbuf *out)
{
	const struct {
		struct lost_head lost;
		uint64_t end;
	} head = { { { PERF_RECORD_LOST, MISC_LOST_NAMES }, .count = count }, end };

	side_record(out, &head, sizeof(head), NULL, recorded_sample_type(events),
		    &(struct trailer){ .cpu = (uint32_t)ring->cpu, .time = start });
}

/*
 * The kernel tells of a loss only before its next record, which may never come, and too late for
 * the samples in between. So a ring that was full is asked at once.
 */
bool take_tracking_records(const struct recorded_events *events, struct ring *ring, uint8_t *spare,
			   struct outbuf *out)
{
	const struct live_event *event = events->tracking.all.items;
	const size_t largest = MIN(LARGEST_TRACKING_RECORD, ring->size / 4);
	uint64_t tail = ring_tail(ring), head = ring_head(ring), whole_until = 0;
	uint64_t written = ring->lost_told, last_time = 0;
	bool was_told = false;

	for (struct bytes run; (run = ring_peek(ring, head, spare)).size;) {
		const struct perf_event_header *header = (const void *)run.data;

		last_time = trailer_time(event, header);
		if (!whole_until || ring_tail(ring) + header->size - tail + largest < ring->size)
			whole_until = last_time;
		if (header->type != PERF_RECORD_LOST)
			out_bytes(out, header, header->size);
		else if (counts_losses(event))
			was_told = true;
		else
			ring->lost_told +=
				container_of(header, const struct lost_head, header)->count;
		ring_release(ring, header->size);
	}

	/* If it was empty, it has filled only since; the next call will see that. */
	bool has_gap = head != tail && ring_may_have_filled(ring, tail, largest);

	if ((has_gap || was_told) && counts_losses(event)) {
		ring->lost_told = tracking_lost(events, ring);
		has_gap = ring->lost_told > written;
	}
	ring->has_filled |= has_gap;
	if (has_gap)
		put_lost_names(events, ring, ring->lost_told - written, whole_until,
			       recorded_time_now(events), out);
	else if (ring->lost_told > written)
		put_lost_names(events, ring, ring->lost_told - written, last_time, 0, out);
	return has_gap;
}

void tell_loss_start(const struct recorded_events *events, const struct ring *ring,
		     struct outbuf *out)
{
	size_t cpu = (size_t)(ring - events->sample_rings.items);
	const struct lost_head start = { { PERF_RECORD_LOST } };
	uint64_t lost = 0;

	if (!events_have_call_exits(&events->sampling))
		return;
	vec_each(event, &events->sampling.all)
		if (!event_is_entry_clock(event))
			lost += event_lost_on_cpu(event, &events->target, cpu);
	if (lost > ring->lost_told)
		side_record(out, &start, sizeof(start), NULL, recorded_sample_type(events),
			    &(struct trailer){ .cpu = (uint32_t)ring->cpu,
					       .time = ring->last_time + 1 });
}

/* By their lack of a time, readers know these for totals of what the LOST records tell. */
static void put_total(const struct live_event *event, const struct event_handle *handle, int cpu,
		      uint64_t count, struct outbuf *out)
{
	const struct {
		struct perf_event_header header;
		uint64_t count;
	} head = { { PERF_RECORD_LOST_SAMPLES }, count };

	side_record(out, &head, sizeof(head), NULL, event->attr.sample_type,
		    &(struct trailer){ .cpu = (uint32_t)cpu, .id = handle->id });
}

/* Returns all that was lost on the CPU. */
static uint64_t tell_totals(const struct recorded_events *events, size_t cpu,
			    struct final_losses *losses, struct outbuf *out)
{
	uint64_t sum = 0;

	vec_each(event, &events->sampling.all) {
		bool is_listed = event < events->sampling.all.items + events->listed;

		if (event_is_entry_clock(event))
			continue;
		for (size_t thread = 0; thread < events->target.threads.count; thread++) {
			const struct event_handle *handle =
				event_handle(event, &events->target, cpu, thread);
			uint64_t count = handle_lost(event, handle);

			sum += count;
			*(is_listed ? &losses->samples : &losses->switches) += count;
			if (count && is_listed)
				put_total(event, handle, events->target.cpus.items[cpu], count,
					  out);
		}
	}
	return sum;
}

struct final_losses tell_final_losses(const struct recorded_events *events, struct outbuf *out)
{
	const struct live_event *first = events->sampling.all.items;
	uint64_t now = recorded_time_now(events);
	struct final_losses losses = { 0 };

	vec_each(ring, &events->sample_rings) {
		size_t cpu = (size_t)(ring - events->sample_rings.items);
		uint64_t total = counts_losses(first)
					 ? tell_totals(events, cpu, &losses, out)
					 : ring->lost_told + ring_untold_losses(ring, first);
		struct lost_head rest = { { PERF_RECORD_LOST }, .count = total - ring->lost_told };

		losses.samples += counts_losses(first) ? 0 : total;
		if (total > ring->lost_told)
			side_record(out, &rest, sizeof(rest), NULL, first->attr.sample_type,
				    &(struct trailer){ .cpu = (uint32_t)ring->cpu, .time = now });
	}
	if (losses.switches && !losses.samples)
		put_total(first, &(struct event_handle){ 0 }, 0, 0, out);
	vec_each(ring, &events->tracking_rings) {
		uint64_t rest = counts_losses(first) ? 0 : ring_untold_losses(ring, first);

		if (rest)
			put_lost_names(events, ring, rest, now, 0, out);
		losses.names += ring->lost_told + rest;
	}
	return losses;
}
