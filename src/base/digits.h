/*
 * Numbers as text, for paths too hot for printf. Each put_ function writes at `to` and returns the
 * end of the text. It may scribble up to NUMBER_ROOM bytes from `to`, whatever the text's length.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/common.h"

enum {
	NUMBER_ROOM = 32
};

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

/* Likewise in hexadecimal, already as characters. */
static inline uint64_t hex_characters(uint32_t value)
{
	uint64_t nibbles = value;

	nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = __builtin_bswap64((nibbles | nibbles << 4) & EACH_BYTE(0x0f));
	return nibbles + EACH_BYTE('0') +
	       ((nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '9' - 1);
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
	uint32_t hundreds = value * 41 >> 12, tens = value * 205 >> 11;

	to[0] = (char)('0' + hundreds);
	to[1] = (char)('0' + tens - hundreds * 10);
	to[2] = (char)('0' + value - tens * 10);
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

/* Lower case, with no 0x. */
static inline char *put_hex(char *to, uint64_t value)
{
	unsigned count = (67 - (unsigned)__builtin_clzll(value | 1)) / 4;

	if (count > 8) {
		to = put_characters(to, hex_characters((uint32_t)(value >> 32)), count - 8);
		count = 8;
	}
	return put_characters(to, hex_characters((uint32_t)value), count);
}

/* The same after "0x". */
static inline char *put_address(char *to, uint64_t value)
{
	return put_hex(mempcpy(to, "0x", 2), value);
}

/* Two digits. */
static inline char *put_hex_byte(char *to, uint8_t byte)
{
	return put_characters(to, hex_characters(byte), 2);
}
