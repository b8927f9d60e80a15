/* The encodings of a page's values, from Encodings.md of apache/parquet-format. */
#pragma once

#include "base/outbuf.h"

/* RLE and bit-packing: `count` times one value of `width` bits. */
void encode_repeated(struct outbuf *out, uint64_t value, size_t count, unsigned width);
/* Likewise any values. It may write zeros to the 7 after the last. */
void encode_packed(struct outbuf *out, uint64_t *values, size_t count, unsigned width);
/* DELTA_BINARY_PACKED, of at least one value. */
void encode_deltas(struct outbuf *out, const uint64_t *values, size_t count);

static inline unsigned bits_of(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}
