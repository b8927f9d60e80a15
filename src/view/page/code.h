/* The code that a page holds: the annotations of the functions that matter most to its profiles. */
#pragma once

#include "view/page/code_listing.h"
#include "view/page/paths.h"

struct listed_function {
	struct binary *binary;
	uint64_t start, end;
	size_t text_end;		  /* of its members, in the code's `text` */
	VEC(const struct frame *) frames; /* its own on any stack, and those inlined into it */
};

struct unread_binary {
	const struct frame *frame;
	struct error *reason;
};

/* All zeros is one with no code. */
struct page_code {
	code_profiles profiles;
	VEC(const struct tally *) columns;
	VEC(struct listed_function) listed; /* the most wanted first */
	VEC(struct unread_binary) unread;
	struct outbuf text;
	bool has_source;
};

/* For each of the page's profiles, in their order. The tally must keep frames and stacks. */
void code_add_profile(struct page_code *code, const struct tally *tally, bool counts_spans);
/* After the last profile. With the text of the source there is also room for more code. */
void code_find(struct page_code *code, struct session *session,
	       const struct annotation_options *options);
/* The member "code", once the paths have their numbers. */
void out_code(struct outbuf *out, const struct page_code *code, const struct page_paths *paths);
void code_free(struct page_code *code);
