#include "format/event.h"

#include "format/record.h"

#define WORD(member)                                                                               \
	{                                                                                          \
		offsetof(struct perf_event_attr, member),                                          \
			sizeof(((struct perf_event_attr *)0)->member)                              \
	}

static const struct {
	uint8_t offset, size;
} attr_numbers[] = {
	WORD(type),
	WORD(size),
	WORD(config),
	WORD(sample_period),
	WORD(sample_type),
	WORD(read_format),
	WORD(wakeup_events),
	WORD(bp_type),
	WORD(config1),
	WORD(config2),
	WORD(branch_sample_type),
	WORD(sample_regs_user),
	WORD(sample_stack_user),
	WORD(clockid),
	WORD(sample_regs_intr),
	WORD(aux_watermark),
	WORD(sample_max_stack),
	WORD(aux_sample_size),
	WORD(sig_data),
};

static uint8_t reversed_bits(uint8_t byte)
{
	uint8_t reversed = 0;

	for (int bit = 0; bit < 8; bit++)
		reversed |= (byte >> bit & 1) << (7 - bit);
	return reversed;
}

static void swap_attr(struct perf_event_attr *attr)
{
	uint8_t *bytes = (uint8_t *)attr;
	uint8_t *flags = (uint8_t *)(&attr->read_format + 1);

	for (size_t i = 0; i < ARRAY_SIZE(attr_numbers); i++) {
		uint8_t *low = bytes + attr_numbers[i].offset,
			*high = low + attr_numbers[i].size - 1;

		for (; low < high; low++, high--) {
			uint8_t kept = *low;

			*low = *high;
			*high = kept;
		}
	}
	/* A bitfield keeps its bytes in place, and fills each from the other end. */
	for (size_t i = 0; i < sizeof(uint64_t); i++)
		flags[i] = reversed_bits(flags[i]);
}

/* Gives the next word to `field` if the event has it. */
static void place(const struct event *event, uint64_t bit, uint16_t *field, uint16_t *position)
{
	if (!event_has(event, bit))
		return;
	if (!*field)
		*field = *position;
	*position += sizeof(uint64_t);
}

static void plan_layout(struct event *event)
{
	const uint64_t decoded_at_once =
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
		PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	struct event_layout *layout = &event->layout;
	uint16_t at = RECORD_HEADER_SIZE;

	place(event, PERF_SAMPLE_IDENTIFIER, &layout->sample.id, &at);
	place(event, PERF_SAMPLE_IP, &layout->sample.ip, &at);
	place(event, PERF_SAMPLE_TID, &layout->sample.tid, &at);
	place(event, PERF_SAMPLE_TIME, &layout->sample.time, &at);
	place(event, PERF_SAMPLE_ADDR, &layout->sample.addr, &at);
	place(event, PERF_SAMPLE_ID, &layout->sample.id, &at);
	place(event, PERF_SAMPLE_STREAM_ID, &layout->sample.stream_id, &at);
	place(event, PERF_SAMPLE_CPU, &layout->sample.cpu, &at);
	place(event, PERF_SAMPLE_PERIOD, &layout->sample.period, &at);
	layout->fixed_size = at;
	layout->has_details = event->attr.sample_type & ~decoded_at_once;
	if (!event->attr.sample_id_all)
		return;

	at = sizeof(uint64_t);
	place(event, PERF_SAMPLE_IDENTIFIER, &layout->trailer.id, &at);
	place(event, PERF_SAMPLE_CPU, &layout->trailer.cpu, &at);
	place(event, PERF_SAMPLE_STREAM_ID, &layout->trailer.stream_id, &at);
	place(event, PERF_SAMPLE_ID, &layout->trailer.id, &at);
	place(event, PERF_SAMPLE_TIME, &layout->trailer.time, &at);
	place(event, PERF_SAMPLE_TID, &layout->trailer.tid, &at);
	layout->trailer_size = at - sizeof(uint64_t);
}

void event_set_attr(struct event *event, struct bytes recorded, bool swap)
{
	memset(&event->attr, 0, sizeof(event->attr));
	memcpy(&event->attr, recorded.data, MIN(recorded.size, sizeof(event->attr)));
	if (swap)
		swap_attr(&event->attr);
	event->recorded_attr = recorded;
	event->layout = (struct event_layout){ .swap = swap };
	plan_layout(event);
}

bool event_is_tracepoint(const struct event *event, const char *name)
{
	if (!event->format)
		return false;

	size_t length = strlen(event->format->system);

	return !strncmp(name, event->format->system, length) && name[length] == ':' &&
	       !strcmp(name + length + 1, event->format->name);
}

const struct tp_field *event_field(const struct event *event, const char *name)
{
	return event->format ? tp_format_field(event->format, name) : NULL;
}
