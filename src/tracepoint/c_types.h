/* The integer types of the kernel's C, by name. */
#pragma once

#include "base/common.h"

struct tp_type {
	uint8_t size; /* 0 if unknown */
	bool is_signed;
};

/* Of words such as "const unsigned long" or "u8 *", in the first `length` bytes of `text`. */
struct tp_type tp_type_named(const char *text, size_t length, uint32_t long_size);
/* Whether `word` is one of those words. */
bool tp_type_has_word(const char *text, size_t length, const char *word);

/* What converting to the type leaves of a value, extended again to 64 bits. */
static inline uint64_t tp_type_wrap(struct tp_type type, uint64_t value)
{
	unsigned spare = (64 - 8 * type.size) & 63;

	value <<= spare;
	return type.is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}
