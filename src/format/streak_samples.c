/* Decodes the samples of a streak, on any thread, and sums those that repeat. */
#include "format/decode.h"
#include "format/recording_state.h"

enum {
	STREAK_PREFETCH_DISTANCE = 2048,
	SUM_SLOTS = 128,
};

/* Whether two samples of one event are as sound as each other, and differ in no place or level. */
ALWAYS_INLINE bool is_repeat(const struct record *first, const uint8_t *bytes)
{
	const struct event_layout *layout = &first->event->layout;
	const size_t sizes_at = MIN(layout->fixed_size, first->size - sizeof(uint32_t));

	/* An offset of 0, for a field that the event lacks, compares the headers again. */
	return load_u64(bytes, false) == load_u64(first->bytes, false) &&
	       load_u64(bytes + layout->sample.ip, false) ==
		       load_u64(first->bytes + layout->sample.ip, false) &&
	       load_u32(bytes + layout->sample.cpu, false) ==
		       load_u32(first->bytes + layout->sample.cpu, false) &&
	       (first->size == layout->fixed_size ||
		load_u32(bytes + sizes_at, false) == load_u32(first->bytes + sizes_at, false));
}

ALWAYS_INLINE bool add_repeat(struct record *first, const struct event *event, const uint8_t *bytes,
			      bool swap)
{
	if (!first || first->event != event || !is_repeat(first, bytes))
		return false;

	uint16_t period_at = event->layout.sample.period;
	uint64_t period = period_at ? load_u64(bytes + period_at, swap) : event->attr.sample_period;

	if (unlikely(first->period + period < period))
		return false;
	first->period += period;
	first->repeats++;
	return true;
}

ALWAYS_INLINE struct error *decode_streak(struct recording *recording, const struct run *streak,
					  enum summed_samples summed, struct record *sample,
					  size_t stride, size_t *count, bool swap)
{
	const struct event_index events = recording->scanner.events;
	struct record *firsts[SUM_SLOTS] = { 0 };
	size_t size;

	for (const uint8_t *pos = streak->pos; pos < streak->end; pos += size) {
		size = load_u16(pos + 6, swap);
		__builtin_prefetch(pos + STREAK_PREFETCH_DISTANCE);
		__builtin_prefetch(pos + STREAK_PREFETCH_DISTANCE + 64);

		const struct event *event = event_of_sample(&events, pos, size, swap);
		struct record **first = NULL;
		uint64_t cookie;

		if (unlikely(!event)) {
			recording->orphans++;
			continue;
		}
		if (summed) { /* The address comes before the time, which every one of these has. */
			first = &firsts[hash_mix(event->index,
						 load_u64(pos + event->layout.sample.ip, false)) %
					SUM_SLOTS];
			if (add_repeat(*first, event, pos, swap))
				continue;
		}
		record_start(sample, pos, swap);
		sample->event = event;

		const char *fault = sample_decode(sample, swap);

		if (unlikely(fault))
			return recording_damage(recording, streak->chunk, sample, fault);
		if (sample_awaits_chain(sample, &cookie)) { /* though its event defers none */
			sample->callchain.count -= 2;
			recording->missing_user_chains++;
		}
		if (summed == SUM_ALL ||
		    (summed && record_cpumode(sample) == PERF_RECORD_MISC_KERNEL))
			*first = sample;
		sample = (struct record *)((char *)sample + stride);
		++*count;
	}
	return NULL;
}

struct error *recording_decode_streak(struct recording *recording, const struct run *streak,
				      enum summed_samples summed, struct record *samples,
				      size_t stride, size_t *count)
{
	size_t made = 0;
	struct error *error =
		unlikely(recording->header.swap)
			? decode_streak(recording, streak, summed, samples, stride, &made, true)
		: summed
			? decode_streak(recording, streak, summed, samples, stride, &made, false)
			: decode_streak(recording, streak, SUM_NONE, samples, stride, &made, false);

	*count = made;
	return error;
}

uint64_t recording_finish(struct recording *recording)
{
	recording->totals.orphan_samples += recording->orphans;
	recording->totals.records[PERF_RECORD_SAMPLE] -= recording->orphans;
	recording->totals.missing_user_chains += recording->missing_user_chains;
	return recording->orphans;
}
