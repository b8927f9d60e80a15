/* Protocol Buffers' wire format, for writing. */
#pragma once

#include "base/binary_out.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

/* Zero is every number's default, and is left out. */
static inline void proto_number(struct outbuf *out, unsigned field, uint64_t value)
{
	if (value) {
		out_varint(out, field << 3 | WIRE_VARINT);
		out_varint(out, value);
	}
}

/* A string, a message or packed numbers, from `contents`, which it empties. */
static inline void proto_nest(struct outbuf *out, unsigned field, struct outbuf *contents)
{
	out_varint(out, field << 3 | WIRE_BYTES);
	out_varint(out, contents->size);
	out_bytes(out, contents->data, contents->size);
	contents->size = 0;
}
