#include "rewrite/inject/kept_samples.h"

#include "format/writer.h"

static void store_u64(char *at, uint64_t value, bool swap)
{
	value = swap ? bswap_64(value) : value;
	memcpy(at, &value, sizeof(value));
}

void attr_with_period(const struct event *event, struct outbuf *attr)
{
	out_bytes(attr, event->recorded_attr.data, event->recorded_attr.size);
	store_u64(attr->data + offsetof(struct perf_event_attr, sample_type),
		  event->attr.sample_type | PERF_SAMPLE_PERIOD, event->layout.swap);
}

/* The record with the user frames will have gone by when the sample is written. */
static const uint8_t *copy_joined_chain(struct outbuf *out, const struct record *sample,
					const uint8_t *from)
{
	struct words kernel = sample->callchain, user = sample_deferred_chain(sample);

	out_bytes(out, from, (size_t)(kernel.data - from) - sizeof(uint64_t));
	encode_u64(out, (uint64_t)kernel.count + 1 + user.count, sample->swap);
	out_bytes(out, kernel.data, kernel.count * sizeof(uint64_t));
	encode_u64(out, PERF_CONTEXT_USER, sample->swap);
	out_bytes(out, user.data, user.count * sizeof(uint64_t));
	return kernel.data +
	       (kernel.count + 2) * sizeof(uint64_t); /* past the mark and the cookie */
}

void kept_samples_put(struct intmap *kept, uint64_t key, const struct record *sample)
{
	struct kept_sample *entry = intmap_get(kept, key);
	const uint8_t *rest = sample->bytes + sample->event->layout.fixed_size;

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		intmap_put(kept, key, entry);
	}

	struct outbuf *out = &entry->bytes;

	out->size = 0;
	encode_record(out, PERF_RECORD_SAMPLE, sample->misc, sample->swap);
	out_bytes(out, sample->bytes + RECORD_HEADER_SIZE,
		  (size_t)(rest - sample->bytes) - RECORD_HEADER_SIZE);
	if (!event_has(sample->event, PERF_SAMPLE_PERIOD)) /* It is the last of the fixed fields. */
		encode_u64(out, 0, sample->swap);
	if (sample->deferred)
		rest = copy_joined_chain(out, sample, rest);
	out_bytes(out, rest, (size_t)(sample->bytes + sample->size - rest));
	entry->event = out->size <= LARGEST_RECORD ? sample->event : NULL;
	if (entry->event)
		encode_record_end(out, 0, sample->swap);
}

struct bytes kept_samples_weigh(const struct intmap *kept, uint64_t key, uint64_t time,
				uint64_t period)
{
	struct kept_sample *entry = intmap_get(kept, key);

	if (!entry || !entry->event)
		return (struct bytes){ 0 };

	const struct event_layout *layout = &entry->event->layout;

	if (layout->sample.time)
		store_u64(entry->bytes.data + layout->sample.time, time, layout->swap);
	store_u64(entry->bytes.data + (layout->sample.period ?: layout->fixed_size), period,
		  layout->swap);
	return outbuf_bytes(&entry->bytes);
}

void kept_samples_free(struct intmap *kept)
{
	intmap_each(slot, kept) {
		outbuf_free(&((struct kept_sample *)slot->value)->bytes);
		free(slot->value);
	}
	intmap_free(kept);
}
