/*
 * Numbers as text, for paths too hot for printf. Each put_ function writes at `to` and returns the
 * end of the text. It may scribble up to NUMBER_ROOM bytes from `to`, whatever the text's length.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/common.h"

enum {
	NUMBER_ROOM = 32,
	TRIPLE_SIZE = 4
};

/* For each value under 1,000: three digits and a NUL. */
extern const char decimal_triples[TRIPLE_SIZE * 1000] __attribute__((visibility("hidden")));

typedef int8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* The first halves of two `sixteen_bytes`, a byte of each in turn. */
#define IN_TURN 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#ifdef __clang__
#define interleave_bytes(a, b) __builtin_shufflevector(a, b, IN_TURN)
#else
#define interleave_bytes(a, b) __builtin_shuffle(a, b, (sixteen_bytes){ IN_TURN })
#endif

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The eight decimal digits of a value under 10^8, one in each byte, the first in the lowest. */
static inline uint64_t decimal_digits(uint32_t value)
{
	uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
	uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (pairs - tens * 10) << 8;
}

/* The last `count` (1 to 8) of eight characters. */
static inline char *put_characters(char *to, uint64_t characters, unsigned count)
{
	characters = htole64(characters >> 8 * (8 - count));
	memcpy(to, &characters, sizeof(characters));
	return to + count;
}

/* Exactly `count` (1 to 8) digits, with leading zeros. */
static inline char *put_digits(char *to, uint32_t value, unsigned count)
{
	return put_characters(to, decimal_digits(value) + EACH_BYTE('0'), count);
}

/* The same for three digits, which is less work. */
static inline char *put_triple(char *to, uint32_t value)
{
	memcpy(to, decimal_triples + (size_t)value * TRIPLE_SIZE, TRIPLE_SIZE);
	return to + 3;
}

static inline int decimal_length(uint64_t value)
{
	int length = 1;

	for (; value >= 10000; value /= 10000)
		length += 4;
	return length + (value >= 10) + (value >= 100) + (value >= 1000);
}

static inline char *put_short_decimal(char *to, uint32_t value)
{
	uint64_t digits = decimal_digits(value);
	unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	return put_characters(to, digits + EACH_BYTE('0'), 8 - zeros);
}

static inline char *put_unsigned(char *to, uint64_t value)
{
	const uint64_t eight = 100000000;

	if (value < 1000) {
		size_t zeros = (size_t)(value < 10) + (value < 100);

		memcpy(to, decimal_triples + value * TRIPLE_SIZE + zeros, TRIPLE_SIZE);
		return to + 3 - zeros;
	}
	if (likely(value < eight))
		return put_short_decimal(to, (uint32_t)value);
	if (value < eight * eight) {
		to = put_short_decimal(to, (uint32_t)(value / eight));
	} else {
		to = put_short_decimal(to, (uint32_t)(value / eight / eight));
		to = put_digits(to, (uint32_t)(value / eight % eight), 8);
	}
	return put_digits(to, (uint32_t)(value % eight), 8);
}

static inline char *put_signed(char *to, int64_t value)
{
	*to = '-';
	return put_unsigned(to + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* The last `count` (1 to 16) hexadecimal digits, in lower case. */
static inline char *put_hex_digits(char *to, uint64_t value, unsigned count)
{
	value <<= 64 - 4 * count;

	sixteen_bytes high = (sixteen_bytes)(two_words){ htobe64(value >> 4) };
	sixteen_bytes low = (sixteen_bytes)(two_words){ htobe64(value) };
	sixteen_bytes digits = interleave_bytes(high, low) & 0xf;

	digits += '0' + ((digits > 9) & ('a' - '9' - 1));
	memcpy(to, &digits, sizeof(digits));
	return to + count;
}

/* With no leading zeros, and no 0x. */
static inline char *put_hex(char *to, uint64_t value)
{
	if (value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	return put_hex_digits(to, value, (67 - (unsigned)__builtin_clzll(value | 1)) / 4);
}

/* The same after "0x". */
static inline char *put_address(char *to, uint64_t value)
{
	return put_hex(mempcpy(to, "0x", 2), value);
}

/* Two digits. */
static inline char *put_hex_byte(char *to, uint8_t byte)
{
	return put_hex_digits(to, byte, 2);
}
