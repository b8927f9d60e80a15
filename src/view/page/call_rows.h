/* What the page holds of a table of calls. */
#pragma once

#include "view/page/call_table.h"
#include "view/page/spans.h"

/* After the pass: chooses the files that are named, and the single calls that can be opened. */
void call_rows_choose(struct call_table *table, struct page_spans *spans, struct lanes *lanes);
/* Once the lanes are numbered. Returns how many slices it wrote past the first of each series. */
size_t out_call_rows(struct outbuf *out, const struct call_table *table, const struct lanes *lanes);
