/* What a table is of, and how much of it there is. */
#pragma once

#include "analysis/profile/rows.h"

/* A few phrases, with `between` between them. */
void out_title(struct outbuf *out, const struct row_table *table,
	       const struct filter_options *filter, const char *between);
