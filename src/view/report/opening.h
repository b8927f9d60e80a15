/* What the page and the terminal browser show first: the most telling tally of a recording. */
#pragma once

#include "analysis/chains/histories.h"
#include "view/report/reading.h"

/* All zeros is one that has not been started. It must not move once it has. */
struct opening {
	struct consumer *consumer; /* for the caller's pass to run; or NULL */
	struct history_sink sink;
	bool is_of_command; /* whose length is the question, as `dwell why` takes it */
};

typedef VEC(const struct tally *) tally_candidates;

/* Before the pass. */
void opening_start(struct opening *opening, struct session *session);
void opening_free(struct opening *opening);

/* Otherwise the view opens on what the user named. */
static inline bool opening_is_open_to_choice(const struct report_options *options)
{
	return !options->weight && !options->event && !options->is_live;
}

/*
 * After the pass and profile_check(): one of the tallies, or NULL if none has an entry. Idle time
 * needs no choice of its own, since wait-chain sets it aside unless --show-idle is given.
 */
const struct tally *opening_choose(const struct opening *opening, const struct header *header,
				   const tally_candidates *tallies);
/* Among the periods: the CPU's samples, else the first counter's, else the commonest event's. */
const struct tally *opening_event(const struct header *header, const tally_candidates *tallies);
