/* Values as metadata.h declares them. */
#pragma once

#include "base/binary_out.h"

static inline void out_string(struct outbuf *out, struct bytes text)
{
	out_escaped_bytes(out, text);
	out_char(out, '\0');
}

static inline void out_c_string(struct outbuf *out, const char *text)
{
	out_string(out, (struct bytes){ (const uint8_t *)text, strlen(text) });
}
