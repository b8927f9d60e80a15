/* What a table is of, and how much of it there is. */
#pragma once

#include "analysis/profile/rows.h"

/* "Samples: 4K of event 'cycles'" */
void out_samples_title(struct outbuf *out, const struct table_options *table, uint64_t count);
/* `between`, and then what introduces the sum of the tally's weight. */
void out_total_label(struct outbuf *out, const struct tally *tally, const char *between);
/* A few phrases: on one line of a screen, or else as printed comments, which keep perf's digits. */
void out_title(struct outbuf *out, const struct row_table *table,
	       const struct filter_options *filter, bool is_on_screen);
