/* Finds a record's event and time without decoding it. */
#pragma once

#include "format/header.h"

struct event_index {
	const struct header *header;
	const struct event *first;   /* NULL until there is one */
	uint16_t sample_id, side_id; /* where ids lie; 0 if every record is the first event's */
	uint16_t sample_time;	     /* where a sample's time lies, if all events agree; or 0 */
	bool sorts_by_time;
	size_t known_events;
	/* The kernel numbers events in turn, so most recordings' ids fit a short array. */
	const struct event **by_id;
	uint64_t first_id, id_count;
};

/* Takes in the header's new events. Fails if their records could not be told apart. */
struct error *event_index_update(struct event_index *index);

/* Once the header is complete. */
void event_index_seal(struct event_index *index);
void event_index_free(struct event_index *index);

/* NULL if the id is no event's. */
ALWAYS_INLINE const struct event *event_of_sample(const struct event_index *index,
						  const uint8_t *record, size_t size, bool swap)
{
	if (!index->sample_id || unlikely(size < index->sample_id + sizeof(uint64_t)))
		return index->first;

	uint64_t id = load_u64(record + index->sample_id, swap);

	if (likely(id - index->first_id < index->id_count))
		return index->by_id[id - index->first_id];
	return id ? intmap_get(&index->header->events_by_id, id) : index->first;
}

const struct event *event_of_side_record(const struct event_index *index, const uint8_t *record,
					 size_t size);
uint64_t look_up_sort_time(const struct event_index *index, const uint8_t *record, size_t size);

/* The time to sort a whole record by, or 0 if it takes effect as soon as it is read. */
ALWAYS_INLINE uint64_t sort_time(const struct event_index *index, const uint8_t *record,
				 size_t size, bool swap)
{
	if (unlikely(load_u32(record, swap) != PERF_RECORD_SAMPLE || !index->sample_time ||
		     size < index->sample_time + sizeof(uint64_t)))
		return look_up_sort_time(index, record, size);

	uint64_t time = load_u64(record + index->sample_time, swap);

	return time == NO_TIME ? 0 : time;
}
