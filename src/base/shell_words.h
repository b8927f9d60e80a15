/* Command lines as a shell takes them. */
#pragma once

#include "base/outbuf.h"

/* In quotes if it needs them, and after a space unless it is the first. Unescaped. */
void out_shell_word(struct outbuf *out, struct bytes word);

static inline void out_shell_text(struct outbuf *out, const char *word)
{
	out_shell_word(out, (struct bytes){ (const uint8_t *)word, strlen(word) });
}
