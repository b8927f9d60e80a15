/* Values as text: what %s and the numeric conversions print. */
#pragma once

#include "tracepoint/plan.h"

/* Needs room for the text and TP_TEXT_SLACK. A copy of fixed size is one instruction. */
ALWAYS_INLINE char *tp_put_fixed(char *to, struct tp_text text)
{
	memcpy(to, text.data, TP_TEXT_SLACK);
	if (unlikely(text.length > TP_TEXT_SLACK))
		memcpy(to, text.data, text.length);
	return to + text.length;
}

/* Up to the first NUL, escaped. */
void tp_put_string(struct outbuf *out, struct bytes text);
/* Any node, as %s shows it, cut to `most` bytes. */
void tp_put_text(struct outbuf *out, const struct tp_node *node, struct bytes payload,
		 const struct tp_catalog *catalog, size_t most);
/* As printf does, but leaves padding with spaces to the caller. */
void tp_put_number(struct outbuf *out, uint64_t value, struct tp_style style);
