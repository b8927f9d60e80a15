#pragma once

#include "base/cursor.h"

/* Seven bits a byte, lowest first, as in DWARF's LEB128. */
static inline uint32_t cursor_varint(struct cursor *cursor)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}
