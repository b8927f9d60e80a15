/*
 * SQLite takes the text that stands for a value from 2^63 up (see unsigned.h) for 0, and has no way
 * to change an operator. So a statement is reworded: wherever its grammar wants a number or a truth
 * value, the value goes through a function of arithmetic.h. Calls need no rewording, as the
 * functions themselves are replaced.
 */
#pragma once

#include "base/outbuf.h"

/*
 * Appends one statement, which SQLite must have accepted. Its columns keep their names, and each
 * number from 2^63 up becomes the text that the tables hold for it. `query` is all the
 * statements, of which any may give a column a collation.
 */
void out_reworded(struct outbuf *out, const char *statement, const char *query);
