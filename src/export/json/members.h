/* Members of a compact JSON object, other than its first. */
#pragma once

#include "base/json.h"

/* The key is written as it is. */
ALWAYS_INLINE void out_key(struct outbuf *out, const char *key)
{
	size_t length = strlen(key);
	char *to = out_reserve(out, length + strlen(",\"\":"));

	out_commit(out, mempcpy(mempcpy(mempcpy(to, ",\"", 2), key, length), "\":", 2));
}

ALWAYS_INLINE void member_unsigned(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_json_unsigned(out, value);
}

ALWAYS_INLINE void member_signed(struct outbuf *out, const char *key, int64_t value)
{
	out_key(out, key);
	out_json_signed(out, value);
}

ALWAYS_INLINE void member_hex(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_json_hex(out, value);
}

ALWAYS_INLINE void member_flag(struct outbuf *out, const char *key, bool value)
{
	out_key(out, key);
	out_text(out, value ? "true" : "false");
}

/* Nothing if the text is NULL. */
ALWAYS_INLINE void member_text(struct outbuf *out, const char *key, const char *text)
{
	if (text) {
		out_key(out, key);
		out_json_text(out, text);
	}
}

ALWAYS_INLINE void member_bytes(struct outbuf *out, const char *key, struct bytes text)
{
	out_key(out, key);
	out_json_string(out, (const char *)text.data, text.size);
}
