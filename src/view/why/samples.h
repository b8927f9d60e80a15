/* The answer for a recording that shows no waits: its hottest functions. */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/answer.h"

/* The tallies keep comms and frames. */
struct why_samples samples_of(const struct tally *tally, struct why_marks *marks,
			      struct arena *arena);
/* The one to speak of, or NULL if all are empty. */
const struct tally *samples_choose_tally(struct tallies tallies, const struct header *header);
