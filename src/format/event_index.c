#include "format/event_index.h"

enum {
	LONGEST_ID_ARRAY = 1 << 16
};

/* A record's id must be found before its event, and so its layout, is known. */
static struct error *check_ids(const struct event *first, const struct event *other)
{
	const struct event_layout *a = &first->layout, *b = &other->layout;

	if (a->sample.id != b->sample.id ||
	    (a->trailer.id && b->trailer.id && a->trailer.id != b->trailer.id))
		return error_new("its events keep their ids in different places, so their "
				 "records cannot be told apart");
	if (!a->sample.id && first->attr.sample_period && other->attr.sample_period)
		return error_new("its samples have no ids, so its events cannot be told apart");
	return NULL;
}

struct error *event_index_update(struct event_index *index)
{
	const struct header *header = index->header;

	for (; index->known_events < header->events.count; index->known_events++) {
		const struct event *event = header->events.items[index->known_events];
		const struct event_layout *layout = &event->layout;

		if (!index->first) {
			index->first = event;
			/* Unless side records have times too, sorting would put samples after them.
			 */
			index->sorts_by_time &= event->attr.sample_id_all || header->is_pipe_format;
			index->sample_time = index->sorts_by_time ? layout->sample.time : 0;
			continue;
		}
		index->sample_id = index->first->layout.sample.id;
		index->side_id = index->first->layout.trailer.id;
		TRY(check_ids(index->first, event));
		if (layout->sample.time != index->sample_time)
			index->sample_time = 0;
	}
	return NULL;
}

void event_index_seal(struct event_index *index)
{
	const struct intmap *ids = &index->header->events_by_id;
	uint64_t first = UINT64_MAX, last = 0;

	intmap_each(slot, ids) {
		first = MIN(first, slot->key);
		last = MAX(last, slot->key);
	}
	if (!first || last < first || last - first >= LONGEST_ID_ARRAY)
		return;
	index->first_id = first;
	index->id_count = last - first + 1;
	index->by_id = xcalloc(index->id_count, sizeof(const struct event *));
	intmap_each(slot, ids)
		index->by_id[slot->key - first] = slot->value;
}

void event_index_free(struct event_index *index)
{
	free(index->by_id);
}

const struct event *event_of_side_record(const struct event_index *index, const uint8_t *record,
					 size_t size)
{
	if (!index->side_id || size < (size_t)RECORD_HEADER_SIZE + index->side_id)
		return index->first;

	uint64_t id = load_u64(record + size - index->side_id, index->header->swap);

	return header_event_by_id(index->header, id) ?: index->first;
}

uint64_t look_up_sort_time(const struct event_index *index, const uint8_t *record, size_t size)
{
	bool swap = index->header->swap;
	uint32_t type = load_u32(record, swap);
	size_t at = 0;

	if (!index->sorts_by_time || !index->first || type >= RECORD_FIRST_USER_TYPE)
		return 0;
	if (type == PERF_RECORD_SAMPLE) {
		const struct event *event = event_of_sample(index, record, size, swap);

		at = event ? event->layout.sample.time : 0;
	} else {
		size_t back = event_of_side_record(index, record, size)->layout.trailer.time;

		at = back && back < size ? size - back : 0;
	}
	if (at < RECORD_HEADER_SIZE || at + sizeof(uint64_t) > size)
		return 0;

	uint64_t time = load_u64(record + at, swap);

	return time == NO_TIME ? 0 : time;
}
