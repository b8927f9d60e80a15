/* What a thread did during each timed call that the page can open. */
#pragma once

#include "analysis/chains/histories.h"
#include "view/page/call_table.h"
#include "view/page/spans.h"

/* The member "callParts". `histories` is NULL if the recording has no context switches. */
void out_call_parts(struct outbuf *out, const struct call_table *table,
		    const struct page_spans *spans, const struct histories *histories);
