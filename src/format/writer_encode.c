/* Numbers, strings and record headers in a chosen byte order. */
#include <byteswap.h>

#include "format/writer.h"

enum {
	STRING_ALIGNMENT = 64
};

#define DEFINE_ENCODER(bits)                                                                       \
	void encode_u##bits(struct outbuf *out, uint##bits##_t value, bool swap)                   \
	{                                                                                          \
		value = swap ? bswap_##bits(value) : value;                                        \
		out_bytes(out, &value, sizeof(value));                                             \
	}
DEFINE_ENCODER(16)
DEFINE_ENCODER(32)
DEFINE_ENCODER(64)

void encode_padded(struct outbuf *out, const char *text, size_t alignment)
{
	size_t length = strlen(text);

	out_bytes(out, text, length);
	out_repeat(out, '\0', (ptrdiff_t)(roundup(length + 1, alignment) - length));
}

void encode_string(struct outbuf *out, const char *text, bool swap)
{
	encode_u32(out, (uint32_t)roundup(strlen(text) + 1, STRING_ALIGNMENT), swap);
	encode_padded(out, text, STRING_ALIGNMENT);
}

size_t encode_record(struct outbuf *out, uint32_t type, uint16_t misc, bool swap)
{
	size_t start = out->size;

	encode_u32(out, type, swap);
	encode_u16(out, misc, swap);
	encode_u16(out, 0, swap);
	return start;
}

void encode_record_end(struct outbuf *out, size_t start, bool swap)
{
	out_repeat(out, '\0', (ptrdiff_t)((start - out->size) % sizeof(uint64_t)));

	uint16_t size = (uint16_t)(out->size - start);

	size = swap ? bswap_16(size) : size;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
