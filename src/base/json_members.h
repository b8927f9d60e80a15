/* The members of JSON objects and arrays, for writers that need not know which is the first. */
#pragma once

#include "base/json.h"

/* Whether a value ends the text, so that the next needs a comma. */
ALWAYS_INLINE bool follows_value(const struct outbuf *out)
{
	return out->size && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[';
}

static inline void out_comma(struct outbuf *out)
{
	if (follows_value(out))
		out_char(out, ',');
}

/* Starts the next member of an object. The key is dwell's own, and is not escaped. */
ALWAYS_INLINE void out_key(struct outbuf *out, const char *key)
{
	size_t length = strlen(key);
	bool has_comma = follows_value(out);
	char *to = out_reserve(out, length + strlen(",\"\":"));

	if (likely(has_comma))
		to = mempcpy(to, ",\"", 2);
	else
		*to++ = '"';
	out_commit(out, mempcpy(mempcpy(to, key, length), "\":", 2));
}

ALWAYS_INLINE void out_flag_member(struct outbuf *out, const char *key, bool value)
{
	out_key(out, key);
	out_text(out, value ? "true" : "false");
}

/* Null for NULL. */
ALWAYS_INLINE void out_text_member(struct outbuf *out, const char *key, const char *text)
{
	out_key(out, key);
	out_json_text(out, text);
}

/* Nothing for NULL. */
ALWAYS_INLINE void out_optional_member(struct outbuf *out, const char *key, const char *text)
{
	if (text)
		out_text_member(out, key, text);
}

ALWAYS_INLINE void out_bytes_member(struct outbuf *out, const char *key, struct bytes text)
{
	out_key(out, key);
	out_json_string(out, (const char *)text.data, text.size);
}

ALWAYS_INLINE void out_hex_member(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_json_hex(out, value);
}

/* For these two, see out_json_integer(). */
ALWAYS_INLINE void out_unsigned_member(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_json_unsigned(out, value);
}

ALWAYS_INLINE void out_signed_member(struct outbuf *out, const char *key, int64_t value)
{
	out_key(out, key);
	out_json_signed(out, value);
}

/* Starts a member that is an array or an object. */
static inline void open_member(struct outbuf *out, const char *key, char bracket)
{
	out_key(out, key);
	out_char(out, bracket);
}

/* Starts an object in an array. */
static inline void open_element(struct outbuf *out)
{
	out_comma(out);
	out_char(out, '{');
}
