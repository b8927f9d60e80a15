/* A tracepoint's fields as values. */
#pragma once

#include "scripting/engine.h"

/* Text where a char array holds text, and otherwise its bytes. */
void put_array(struct script_value *at, const struct tp_field *field, struct bytes payload);

/* A number as perf passes it in this field, which is with a sign only if it has 64 bits. */
ALWAYS_INLINE void put_narrowed(struct script_value *at, const struct tp_field *field,
				uint64_t number)
{
	bool is_narrow = field->size < sizeof(number);

	at->key = field->name;
	at->kind = field->is_signed && !is_narrow ? VALUE_SIGNED : VALUE_UNSIGNED;
	at->number = is_narrow ? number & ((UINT64_C(1) << 8 * field->size) - 1) : number;
}

/* In place, since a value that is built and then copied stalls the processor on its own stores. */
ALWAYS_INLINE void put_field(struct script_value *at, const struct tp_field *field,
			     struct bytes payload)
{
	if (field->kind == TP_INTEGER)
		put_narrowed(at, field, tp_field_integer(field, payload));
	else
		put_array(at, field, payload);
}

/* With the sign that the kernel declares, whatever the size. */
static inline struct script_value describe_signed_field(const struct tp_field *field,
							struct bytes payload)
{
	struct script_value value = SIGNED_VALUE(field->name, tp_field_integer(field, payload));

	if (field->kind != TP_INTEGER || !field->is_signed)
		put_field(&value, field, payload);
	return value;
}
