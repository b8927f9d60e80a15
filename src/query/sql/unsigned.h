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

/* Any value as such text, with as few digits as it takes. */
void result_address(sqlite3_context *context, uint64_t value);
void result_unsigned(sqlite3_context *context, uint64_t value);
int bind_unsigned(sqlite3_stmt *statement, int parameter, uint64_t value);
/* Takes "0x" and 1 to 16 digits. */
bool parse_address(const char *text, size_t length, uint64_t *value);
