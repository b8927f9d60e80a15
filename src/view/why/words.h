/* How an answer spells times and names. All of it is escaped, and a column is a character. */
#pragma once

#include "base/outbuf.h"

enum {
	WHY_COLUMNS = 100
};

/* "8.71 s", "912 ms": three significant digits. */
void out_short_time(struct outbuf *out, uint64_t time);
/* The columns that were written since `start`. */
int columns_since(const struct outbuf *out, size_t start);
/* Those of the line that is being written. */
int line_columns(const struct outbuf *out);
/* With "..." in place of its end, if it is longer than `most` columns. */
void out_name_start(struct outbuf *out, const char *name, int most);
/* Likewise in place of its start, as suits a path. */
void out_name_end(struct outbuf *out, const char *name, int most);
/* Likewise, and first without its template arguments and parameters. */
void out_function(struct outbuf *out, const char *name, int most);
/* Breaks it at spaces; further lines begin with `indent` of them. */
void out_wrapped(struct outbuf *out, const char *text, int indent);
