#include "model/group_reads.h"

struct group_member {
	uint64_t id;
	int32_t tid;
	uint64_t total;
};

static bool is_counter(const void *item, const void *key)
{
	const struct group_member *a = item, *b = key;

	return a->id == b->id && a->tid == b->tid;
}

bool group_reads_member(struct group_reads *reads, const struct header *header,
			const struct read_values *values, size_t member, struct record *sample)
{
	size_t at = member * values->stride;

	if (values->id_at) {
		sample->id = words_at(values->words, at + values->id_at);
		sample->event = header_event_by_id(header, sample->id);
	} else if (sample->event->index + member < header->events.count) {
		sample->event = header->events.items[sample->event->index + member];
	} else {
		return false;
	}
	if (!sample->event)
		return false;

	/* An inherited event has a total for each thread. */
	struct group_member key = { values->id_at ? sample->id : sample->event->index,
				    sample->event->attr.inherit ? sample->tid : -1 };
	uint64_t hash = hash_mix(hash_mix(0, key.id), (uint32_t)key.tid);
	struct group_member *counter = hashset_find(&reads->counters, hash, is_counter, &key);
	uint64_t total = words_at(values->words, at);

	if (!counter) {
		counter = arena_copy(&reads->arena, &key, sizeof(key));
		hashset_add(&reads->counters, hash, counter);
	}
	/* A total that went down belongs to a new thread with an old tid. */
	sample->period = total >= counter->total ? total - counter->total : total;
	counter->total = total;
	return sample->period;
}

void group_reads_free(struct group_reads *reads)
{
	hashset_free(&reads->counters);
	arena_free(&reads->arena);
}
