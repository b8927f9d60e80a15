/*
 * SQLite's integers are signed, so an unsigned value from 2^63 up is text: "0x" and 16 digits. Text
 * sorts after every integer, and so such values keep their order, their identity and their digits.
 */
#pragma once

#include <sqlite3.h>

#include "query/tables/table.h"

enum {
	HIGH_UNSIGNED_LENGTH = 18
};

/* Any value, as "0x" and as few digits as it takes. Returns the length. */
static inline int put_address(char text[static 2 + NUMBER_ROOM], uint64_t value)
{
	text[0] = '0';
	text[1] = 'x';
	return (int)(put_hex(text + 2, value) - text);
}

void result_unsigned(sqlite3_context *context, uint64_t value);
int bind_unsigned(sqlite3_stmt *statement, int parameter, uint64_t value);
/* Takes "0x" and 1 to 16 digits. */
bool parse_address(const char *text, size_t length, uint64_t *value);
