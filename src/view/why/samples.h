/* The answer for a recording that shows no waits: its hottest functions. */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/answer.h"

/* The tallies keep comms and frames. */
struct why_samples samples_of(struct tallies tallies, const struct header *header,
			      struct arena *arena);
