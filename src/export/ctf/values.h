/* Values as metadata.h declares them. */
#pragma once

#include "base/outbuf.h"

/* The low `width` bytes. It scribbles on eight, whatever the width. */
static inline char *put_integer(char *to, uint64_t value, size_t width)
{
	value = htole64(value);
	memcpy(to, &value, sizeof(value));
	return to + width;
}

static inline void out_integer(struct outbuf *out, uint64_t value, size_t width)
{
	out_commit(out, put_integer(out_reserve(out, sizeof(value)), value, width));
}

static inline void out_32(struct outbuf *out, uint32_t value)
{
	out_integer(out, value, sizeof(value));
}

static inline void out_64(struct outbuf *out, uint64_t value)
{
	out_integer(out, value, sizeof(value));
}

static inline void out_string(struct outbuf *out, struct bytes text)
{
	out_escaped(out, (const char *)text.data, text.size);
	out_char(out, '\0');
}

static inline void out_c_string(struct outbuf *out, const char *text)
{
	out_string(out, (struct bytes){ (const uint8_t *)text, strlen(text) });
}
