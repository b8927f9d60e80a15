/* Where perf gives Perl other values than it gives Python. */
#pragma once

#include "scripting/values.h"

enum {
	PACKED_ARGUMENTS = 4
};

/* The head of perf's `struct perf_sample`, which scripts take apart with unpack(). */
struct packed_sample {
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, addr, id, stream_id, period, weight, transaction, instructions, cycles;
	int32_t cpu;
	uint32_t raw_size;
	uint64_t data_source, physical_address, data_page_size, code_page_size, cgroup;
};

/* The arguments of process_event: the record, its attr, `packed` and the raw data. */
void describe_packed(const struct record *record, struct packed_sample *packed,
		     struct script_value arguments[PACKED_ARGUMENTS]);

/* Any char array is text, and any other array is read as one number, or is 0 if it is too long. */
ALWAYS_INLINE void put_perl_field(struct script_value *at, const struct tp_field *field,
				  struct bytes payload)
{
	if (field->kind == TP_INTEGER) {
		put_field(at, field, payload);
	} else if (field->kind == TP_ARRAY) {
		struct tp_field whole = *field;

		whole.is_signed = false;
		*at = UNSIGNED_VALUE(field->name, tp_field_integer(&whole, payload));
	} else {
		struct bytes text = tp_field_string(field, payload);

		*at = BYTES_VALUE(VALUE_TEXT, field->name, text);
	}
}
