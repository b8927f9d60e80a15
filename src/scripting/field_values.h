/* A tracepoint's fields as values. */
#pragma once

#include "scripting/engine.h"

/* Text where a char array holds text, and otherwise its bytes. */
struct value describe_array(const struct tp_field *field, struct bytes payload);

/* A number as perf passes it in this field, which is with a sign only if it has 64 bits. */
static inline struct value narrowed_value(const struct tp_field *field, uint64_t number)
{
	if (field->size < sizeof(number))
		return UNSIGNED_VALUE(field->name, number & ((UINT64_C(1) << 8 * field->size) - 1));
	return VALUE_OF(field->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED, field->name,
			.number = number);
}

static inline struct value describe_field(const struct tp_field *field, struct bytes payload)
{
	return field->kind == TP_INTEGER ? narrowed_value(field, tp_field_integer(field, payload))
					 : describe_array(field, payload);
}

/* Likewise, but with the sign that the kernel declares, whatever the size. */
static inline struct value describe_signed_field(const struct tp_field *field, struct bytes payload)
{
	return field->kind == TP_INTEGER && field->is_signed
		       ? SIGNED_VALUE(field->name, tp_field_integer(field, payload))
		       : describe_field(field, payload);
}
