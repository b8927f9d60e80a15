/*
 * Reading untrusted bytes. The cursor owns bounds and byte order. Overrun is sticky and reads past
 * it give zeros, so a run of reads needs one check before its values are trusted.
 */
#pragma once

#include <byteswap.h>
#include <string.h>

#include "base/common.h"

struct cursor {
	const uint8_t *pos, *end;
	bool swap, overrun;
};

/* An array of 64-bit words where they lie: unaligned, and perhaps in the other byte order. */
struct words {
	const uint8_t *data;
	uint32_t count;
	bool swap;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swap)
{
	const uint8_t *start = data ? data : "";

	return (struct cursor){ .pos = start, .end = start + size, .swap = swap };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->pos);
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->pos;

	if (unlikely(size > cursor_left(cursor))) {
		cursor->overrun = true;
		cursor->pos = cursor->end;
		return NULL;
	}
	cursor->pos += size;
	return start;
}

#define DEFINE_READERS(bits)                                                                       \
	static inline uint##bits##_t load_u##bits(const void *at, bool swap)                       \
	{                                                                                          \
		uint##bits##_t value;                                                              \
		memcpy(&value, at, sizeof(value));                                                 \
		return unlikely(swap) ? bswap_##bits(value) : value;                               \
	}                                                                                          \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                         \
	{                                                                                          \
		const uint8_t *at = cursor_take(cursor, sizeof(uint##bits##_t));                   \
		return at ? load_u##bits(at, cursor->swap) : 0;                                    \
	}
DEFINE_READERS(16) /* load_u16, cursor_u16 */
DEFINE_READERS(32) /* load_u32, cursor_u32 */
DEFINE_READERS(64) /* load_u64, cursor_u64 */
#undef DEFINE_READERS

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *at = cursor_take(cursor, 1);

	return at ? *at : 0;
}

/* The next `size` bytes; empty on overrun. */
static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *at = cursor_take(cursor, size);

	return (struct bytes){ at, at ? size : 0 };
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	struct bytes slice = cursor_bytes(cursor, size);
	struct cursor inner = cursor_over(slice.data, slice.size, cursor->swap);

	inner.overrun = !slice.data;
	return inner;
}

/* A string and its NUL; "" on overrun. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->pos, cursor_left(cursor));
	const char *text = (const char *)cursor_take(cursor, length + 1);

	return text ? text : "";
}

/* `count` entries of `width` words each; empty on overrun. */
static inline struct words cursor_words(struct cursor *cursor, uint64_t count, uint32_t width)
{
	uint64_t total = MIN(count, UINT32_MAX) * width;
	const uint8_t *at = cursor_take(cursor, total * sizeof(uint64_t));

	return (struct words){ at, at ? (uint32_t)total : 0, cursor->swap };
}

static inline uint64_t words_at(struct words words, size_t index)
{
	return load_u64(words.data + index * sizeof(uint64_t), words.swap);
}
