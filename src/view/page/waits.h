/* The page's waits, each with its waker: `data.waits`. */
#pragma once

#include "view/page/kept_waits.h"
#include "view/page/spans.h"
#include "view/wait_words.h"

/* All zeros is an empty one. */
struct page_waits {
	struct wait_trails trails; /* for the owner to open */
	struct kept_waits kept;
	VEC(struct wait_spans) spans; /* as the kept waits */
};

/* After the pass, and before the lanes are numbered. */
void waits_add_spans(struct page_waits *self, struct page_spans *spans, struct lanes *lanes);
void out_waits(struct outbuf *out, const struct page_waits *self);
void waits_free(struct page_waits *self);
