/* kmem's tables and summaries, in perf's layout. */
#pragma once

#include "view/kmem/tally.h"

#define REUSED_LABEL "Reallocated with no free seen"
#define UNKNOWN_LABEL "Free may have been missed"

/* Those that the options ask for, with their rows in the order that they have, and a summary. */
struct error *print_slab_tables(struct kmem_tally *tally, struct outbuf *out,
				const struct sink *output);
struct error *print_page_tables(struct kmem_tally *tally, struct outbuf *out,
				const struct sink *output);

static inline void out_table_rule(struct outbuf *out)
{
	out_repeat(out, '-', 105);
	out_char(out, '\n');
}
