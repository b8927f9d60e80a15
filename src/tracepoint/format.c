#include "tracepoint/format.h"

const struct tp_field *tp_format_field(const struct tp_format *format, const char *name)
{
	/* Backwards, so that an event's own field hides a common one of the same name. */
	for (uint32_t i = format->field_count; i-- > 0;)
		if (strcmp(format->fields[i].name, name) == 0)
			return &format->fields[i];
	return NULL;
}

struct bytes tp_field_bytes(const struct tp_field *field, struct bytes payload)
{
	uint64_t offset = field->offset;
	uint64_t size = field->size ?: payload.size; /* a flexible array takes the rest */

	if (field->storage != TP_IN_PLACE) {
		uint32_t location = (uint32_t)tp_field_integer(field, payload);

		offset = (location & UINT16_MAX) +
			 (field->storage == TP_REL_LOC ? offset + size : 0);
		size = location >> 16;
	}
	if (unlikely(offset >= payload.size))
		return (struct bytes){ (const uint8_t *)"", 0 };
	return (struct bytes){ payload.data + offset, MIN(size, payload.size - offset) };
}

struct bytes tp_field_string(const struct tp_field *field, struct bytes payload)
{
	struct bytes text = tp_field_bytes(field, payload);

	text.size = strnlen((const char *)text.data, text.size);
	return text;
}
