/* What `dwell why` says of the recording, from the page's own pass and profiles. */
#pragma once

#include "view/report/opening.h"
#include "view/why/inquiry.h"

/* All zeros is that of a page with no answer. */
struct page_answer {
	struct why_answer why;
	struct inquiry *inquiry;
	bool is_told;
};

/* Before the profiles are made. Free the answer whether or not this succeeds. */
struct error *answer_start(struct page_answer *answer, struct session *session,
			   const struct filter_options *filter, struct why_question question);
/* To the options of the page's profile under a weight. The caller frees their texts. */
void answer_add_needs(const struct page_answer *answer, const char *weight,
		      struct profile_options *kept);
/* `tallies` are all that the page has, once they are checked. */
void answer_conclude(struct page_answer *answer, const struct session *session,
		     const tally_candidates *tallies);
void answer_free(struct page_answer *answer);

/* The marks of a tally's entries; or NULL. */
const struct why_marks *answer_marks(const struct page_answer *answer, const struct tally *tally);
/* The member "answer", if there is one. */
void out_answer(struct outbuf *out, const struct page_answer *answer);
