/* Characters beyond ASCII. */
#pragma once

#include "base/common.h"

/* The code of a character in UTF-8, whose `length` is from utf8_length(). */
static inline uint32_t utf8_code(const char *text, size_t length)
{
	uint32_t code = (uint8_t)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (text[i] & 0x3f);
	return code;
}

/* Whether it has no shape: it moves, hides or reorders other text, or passes for no text at all. */
bool unicode_is_invisible(uint32_t code);
