/* One pass over a recording, under every weight that it offers, that also keeps the time. */
#pragma once

#include "view/page/about.h"
#include "view/page/answer.h"
#include "view/page/calls.h"
#include "view/page/spans.h"
#include "view/page/waits.h"
#include "view/report/opening.h"

/* A tally, with when its weight accrued. */
struct timed_tally {
	const struct tally *tally;
	VEC(struct series *) by_entry;
	struct series *hidden;	    /* by filters, but still part of the total; or NULL */
	struct series *hidden_idle; /* likewise, and in no other series: the waits for work */
};

/* All zeros is one that has not been started. */
struct page_gathering {
	struct about about;
	struct page_answer answer;
	/* That of the weight that was asked for, then the others by name. They have no keys. */
	VEC(const struct reading *) readings;
	const struct tally *first_shown; /* NULL for the first that has anything */
	struct slicer slicer;
	struct lanes lanes;
	struct page_calls calls;
	struct page_spans spans;
	struct page_waits waits;

	const char *event; /* or NULL for all */
	bool chooses_opening;
	struct opening opening;
	VEC(struct page_weight *) weighings;
	struct consumer *states, *path, *wakers;
};

/*
 * Checks the options against the recording. With no question, there is no answer. Free the
 * gathering whether or not this succeeds.
 */
struct error *gathering_start(struct page_gathering *gathering, struct session *session,
			      const struct report_options *options,
			      const struct why_question *question);
/* Without `has_timeline` there are no lanes and no table of calls, and no weight has a time. */
struct error *gathering_run(struct page_gathering *gathering, bool has_timeline);
void gathering_free(struct page_gathering *gathering);

/* `tally` is one of a reading's. */
const struct timed_tally *gathering_measure(const struct reading *reading,
					    const struct tally *tally);
