/* A growing buffer of output. All zeros is an empty one. Its bytes are not ended by a NUL. */
#pragma once

#include "base/digits.h"
#include "base/memory.h"

struct outbuf {
	char *data;
	size_t size, capacity;
};

void outbuf_grow(struct outbuf *out, size_t more);
void outbuf_free(struct outbuf *out);
/* The contents as a C string, until the next write. */
const char *outbuf_string(struct outbuf *out);

/* Likewise as bytes. */
static inline struct bytes outbuf_bytes(const struct outbuf *out)
{
	return (struct bytes){ (const uint8_t *)out->data, out->size };
}

/* For hot paths: get room for `more` bytes, write there, then hand the end to out_commit(). */
static inline char *out_reserve(struct outbuf *out, size_t more)
{
	if (unlikely(more >= out->capacity - out->size))
		outbuf_grow(out, more);
	return out->data + out->size;
}

static inline void out_commit(struct outbuf *out, const char *end)
{
	out->size = (size_t)(end - out->data);
}

static inline void out_bytes(struct outbuf *out, const void *data, size_t size)
{
	if (size)
		memcpy(out_reserve(out, size), data, size);
	out->size += size;
}

enum {
	COPY_BLOCK = 32
};

/* Copies in whole blocks, which beats a call for short text. Both sides need a block of slack. */
static inline char *put_blocks(char *to, const char *text, size_t size)
{
	size_t at = 0;

	do
		memcpy(to + at, text + at, COPY_BLOCK);
	while ((at += COPY_BLOCK) < size);
	return to + size;
}

static inline void out_blocks(struct outbuf *out, const char *text, size_t size)
{
	out_commit(out, put_blocks(out_reserve(out, size + COPY_BLOCK), text, size));
}

static inline void out_text(struct outbuf *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct outbuf *out, char character)
{
	*out_reserve(out, 1) = character;
	out->size++;
}

/* Nothing if `count` is negative. */
static inline void out_repeat(struct outbuf *out, char character, ptrdiff_t count)
{
	if (count > 0) {
		memset(out_reserve(out, (size_t)count), character, (size_t)count);
		out->size += (size_t)count;
	}
}

static inline void out_unsigned(struct outbuf *out, uint64_t value)
{
	out_commit(out, put_unsigned(out_reserve(out, NUMBER_ROOM), value));
}

static inline void out_signed(struct outbuf *out, int64_t value)
{
	out_commit(out, put_signed(out_reserve(out, NUMBER_ROOM), value));
}

static inline void out_hex(struct outbuf *out, uint64_t value)
{
	out_commit(out, put_hex(out_reserve(out, NUMBER_ROOM), value));
}

/* Two digits for each byte. */
static inline void out_hex_bytes(struct outbuf *out, struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		out_commit(out, put_hex_byte(out_reserve(out, NUMBER_ROOM), bytes.data[i]));
}

/* Pads what was written since `start` with spaces, as printf does: on the right if width < 0. */
void out_pad(struct outbuf *out, size_t start, int width);

PRINTF_LIKE(2, 3) void out_printf(struct outbuf *out, const char *format, ...);

/*
 * Text from a recording, made safe for a terminal and for line-based parsers: control characters,
 * invisible ones (see unicode.h) and bytes that are not UTF-8 become \n, \t, \r or \xNN.
 */
void out_escaped(struct outbuf *out, const char *text, size_t length);

/* Likewise, but its newlines stay. */
void out_escaped_lines(struct outbuf *out, const char *text);

static inline void out_name(struct outbuf *out, const char *text)
{
	out_escaped(out, text, strlen(text));
}

static inline void out_escaped_bytes(struct outbuf *out, struct bytes text)
{
	out_escaped(out, (const char *)text.data, text.size);
}

/* The length of the valid UTF-8 character that starts `text`, or 0. */
size_t utf8_length(const char *text, size_t available);
