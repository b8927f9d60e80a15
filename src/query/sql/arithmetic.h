/*
 * Arithmetic on whole numbers from -2^63 to 2^64 - 1, which is exact or fails. Whatever involves no
 * value from 2^63 up has SQLite's own result.
 */
#pragma once

#include <sqlite3.h>

#include "base/arena.h"

/* (a, operator, b, operator, c...), from left to right. "~" ignores its left operand. */
#define ARITHMETIC_FUNCTION "dwell_arithmetic"
/* Its argument, in a form that SQLite tests rightly for 0. */
#define TRUTH_FUNCTION "dwell_truth"
/* Its argument, or an error if SQLite would misread that as a number. */
#define SIGNED_FUNCTION "dwell_signed"

/* An operator is passed as its index here. */
extern const char *const operator_signs[];

/* Has SQLite's own operators and functions, which the connection for queries does not. */
struct plain_sqlite {
	sqlite3 *database;
	struct arena arena;
};

/* Also replaces each function of SQLite's that may take a number. */
void arithmetic_attach(sqlite3 *database, struct plain_sqlite *plain);
/* After the connection that it was attached to. */
void plain_sqlite_close(struct plain_sqlite *plain);
