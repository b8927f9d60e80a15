/*
 * count(DISTINCT x) by hashing. SQLite keeps the values in a B-tree that spills to a file, so each
 * costs more than the last. Values are equal as they are for SQLite under the BINARY collation.
 */
#pragma once

#include <sqlite3.h>

#define COUNT_DISTINCT_FUNCTION "dwell_count_distinct"

void distinct_attach(sqlite3 *database);
