/* The members of JSON objects and arrays, for writers that need not know which is the first. */
#pragma once

#include "base/json.h"

/* A comma, unless an array or object has just been opened. */
static inline void out_comma(struct outbuf *out)
{
	if (out->size && !strchr("[{", out->data[out->size - 1]))
		out_char(out, ',');
}

/* Starts the next member of an object. */
static inline void out_key(struct outbuf *out, const char *key)
{
	out_comma(out);
	out_json_text(out, key);
	out_char(out, ':');
}

static inline void out_flag_member(struct outbuf *out, const char *key, bool value)
{
	out_key(out, key);
	out_text(out, value ? "true" : "false");
}

/* Null for NULL. */
static inline void out_text_member(struct outbuf *out, const char *key, const char *text)
{
	out_key(out, key);
	out_json_text(out, text);
}

/* For these two, see out_json_integer(). */
static inline void out_unsigned_member(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_json_unsigned(out, value);
}

static inline void out_signed_member(struct outbuf *out, const char *key, int64_t value)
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
