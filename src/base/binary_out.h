/* Integers as the binary formats that dwell exports hold them. */
#pragma once

#include "base/outbuf.h"

/* The low `width` bytes, the least first. It scribbles on eight, whatever the width. */
static inline char *put_little(char *to, uint64_t value, size_t width)
{
	value = htole64(value);
	memcpy(to, &value, sizeof(value));
	return to + width;
}

static inline void out_little(struct outbuf *out, uint64_t value, size_t width)
{
	out_commit(out, put_little(out_reserve(out, sizeof(value)), value, width));
}

static inline void out_le32(struct outbuf *out, uint32_t value)
{
	out_little(out, value, sizeof(value));
}

static inline void out_le64(struct outbuf *out, uint64_t value)
{
	out_little(out, value, sizeof(value));
}

/* Seven bits a byte, as in Protocol Buffers, Thrift and Parquet. */
static inline void out_varint(struct outbuf *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)value);
}
