/*
 * JSON values onto an outbuf. What is written is always valid UTF-8, holds no control character,
 * and is safe inside an HTML script element.
 */
#pragma once

#include "base/outbuf.h"

/* Past this, a reader that keeps numbers as doubles, as jq and JavaScript do, loses digits. */
#define JSON_MAX_EXACT ((UINT64_C(1) << 53) - 1)

/* A string's contents, unquoted. A byte that is not UTF-8 reads back as the four letters \xNN. */
void out_json_characters(struct outbuf *out, const char *text, size_t length);
/* The same in quotes. */
void out_json_string(struct outbuf *out, const char *text, size_t length);
/* Likewise from a C string; null for NULL. */
void out_json_text(struct outbuf *out, const char *text);
/* The shortest of 15 and 17 digits that reads back the same; null if it is not finite. */
void out_json_double(struct outbuf *out, double value);

/* A number or, beyond JSON_MAX_EXACT, a string of its decimal digits. */
static inline void out_json_integer(struct outbuf *out, uint64_t magnitude, bool is_negative)
{
	char *to = out_reserve(out, NUMBER_ROOM + strlen("\"-\""));
	bool is_quoted = magnitude > JSON_MAX_EXACT;

	*to = '"';
	to += is_quoted;
	*to = '-';
	to = put_unsigned(to + is_negative, magnitude);
	*to = '"';
	out_commit(out, to + is_quoted);
}

/* Many of a tracepoint's fields have one digit, which is not worth a call. */
ALWAYS_INLINE void out_json_unsigned(struct outbuf *out, uint64_t value)
{
	if (value < 10)
		out_char(out, (char)('0' + value));
	else
		out_json_integer(out, value, false);
}

ALWAYS_INLINE void out_json_signed(struct outbuf *out, int64_t value)
{
	if (value < 0)
		out_json_integer(out, -(uint64_t)value, true);
	else
		out_json_unsigned(out, (uint64_t)value);
}

/* An address, as the string "0x1f". */
static inline void out_json_hex(struct outbuf *out, uint64_t value)
{
	out_text(out, "\"0x");
	out_hex(out, value);
	out_char(out, '"');
}
