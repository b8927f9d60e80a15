/* The single spans that a page can show in its drawer: `data.spans`, and their stacks. */
#pragma once

#include "view/page/lanes.h"

enum {
	MOST_SPAN_FACTS = 4
};

/* Its strings and its stack must outlive the page. */
struct page_span {
	const char *kind; /* in words, as "System call" or "Wait" */
	const char *name; /* the heading, as "read" */
	const struct thread *thread;
	const struct stack *stack; /* or NULL */
	uint64_t start, end;
	struct {
		const char *heading, *text; /* one with no text is left out */
	} facts[MOST_SPAN_FACTS];
};

/* All zeros is an empty one. */
struct page_spans {
	VEC(struct page_span *) all;
	struct hashset known;
	struct arena arena;
};

/*
 * After the pass, and before lanes_number() if the thread may have no lane yet. Returns its index
 * in `data.spans`: an earlier one's, if that has the same kind, name, thread and times.
 */
uint32_t spans_add(struct page_spans *spans, struct lanes *lanes, const struct page_span *span);
void spans_free(struct page_spans *spans);
/* The member "spans". */
void out_spans(struct outbuf *out, const struct page_spans *spans, const struct lanes *lanes);
