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
