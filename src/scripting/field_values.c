#include "scripting/field_values.h"

#include <ctype.h>

#include "base/text.h"

/* A character that the end of the text cuts short does not count against it. */
static bool is_text(const char *text, size_t length)
{
	for (size_t at = 0, step; at < length; at += step) {
		unsigned char first = (unsigned char)text[at];

		step = first < 0x80 ? first >= ' ' || isspace(first)
				    : utf8_length(text + at, length - at);
		if (!step)
			return first >= 0xc2 && length - at < 4;
	}
	return true;
}

static bool is_thread_name(const struct tp_field *field)
{
	return ends_with(field->name, "comm");
}

void put_array(struct script_value *at, const struct tp_field *field, struct bytes payload)
{
	struct bytes bytes = tp_field_bytes(field, payload);
	enum value_kind kind = VALUE_BYTE_ARRAY;

	if (field->kind == TP_STRING) {
		struct bytes text = tp_field_string(field, payload);
		bool is_ended = bytes.size && !bytes.data[bytes.size - 1];

		if ((is_ended && is_text((const char *)text.data, text.size)) ||
		    is_thread_name(field)) {
			bytes = text;
			kind = VALUE_TEXT;
		}
	}
	*at = BYTES_VALUE(kind, field->name, bytes);
}
