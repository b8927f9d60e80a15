/* From a record's bytes to a `struct record`. For the reader alone. */
#pragma once

#include "format/record.h"

/* The header's fields, with all others absent. */
static inline void record_start(struct record *record, const uint8_t *bytes, bool swap)
{
	record->bytes = bytes;
	record->event = NULL;
	record->time = NO_TIME;
	record->pid = record->tid = record->cpu = -1;
	record->size = load_u16(bytes + 6, swap);
	record->type = load_u32(bytes, swap);
	record->misc = load_u16(bytes + 4, swap);
	record->swap = swap;
	record->repeats = 0;
	record->id = record->ip = record->addr = record->period = 0;
	record->callchain = (struct words){ 0 };
	record->raw = (struct bytes){ 0 };
	record->deferred = NULL;
}

/* Each of these returns NULL, or what is wrong with a record whose header and event are set. */
const char *side_record_decode(struct record *record);
const char *sample_decode_in_full(struct record *sample);

static inline void sample_take_chain_and_raw(struct record *sample, struct cursor *body)
{
	if (event_has(sample->event, PERF_SAMPLE_CALLCHAIN))
		sample->callchain = cursor_words(body, cursor_u64(body), 1);
	if (event_has(sample->event, PERF_SAMPLE_RAW))
		sample->raw = cursor_bytes(body, cursor_u32(body));
}

ALWAYS_INLINE const char *sample_decode(struct record *sample, bool swap)
{
	const struct event_layout *layout = &sample->event->layout;
	const struct field_offsets *at = &layout->sample;
	const uint8_t *bytes = sample->bytes;

	if (unlikely(sample->size < layout->fixed_size))
		return "it is too short";
	if (at->id)
		sample->id = load_u64(bytes + at->id, swap);
	if (at->ip)
		sample->ip = load_u64(bytes + at->ip, swap);
	if (at->tid) {
		sample->pid = (int32_t)load_u32(bytes + at->tid, swap);
		sample->tid = (int32_t)load_u32(bytes + at->tid + 4, swap);
	}
	if (at->time)
		sample->time = load_u64(bytes + at->time, swap);
	if (at->addr)
		sample->addr = load_u64(bytes + at->addr, swap);
	if (at->cpu)
		sample->cpu = (int32_t)load_u32(bytes + at->cpu, swap);
	sample->period =
		at->period ? load_u64(bytes + at->period, swap) : sample->event->attr.sample_period;
	if (unlikely(layout->has_details || layout->is_off_cpu))
		return sample_decode_in_full(sample);

	struct cursor body = { bytes + layout->fixed_size, bytes + sample->size, swap };

	sample_take_chain_and_raw(sample, &body);
	return unlikely(body.overrun) ? "its fields overrun it" : NULL;
}

/* Whether the call chain ends in a promise of user frames, and under which cookie. */
static inline bool sample_awaits_chain(const struct record *sample, uint64_t *cookie)
{
	struct words chain = sample->callchain;

	if (likely(chain.count < 2 || words_at(chain, chain.count - 2) != CONTEXT_USER_DEFERRED))
		return false;
	*cookie = words_at(chain, chain.count - 1);
	return true;
}
