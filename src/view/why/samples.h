/* The answer for a recording that shows no waits: its hottest functions. */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/answer.h"

/* The tally keeps comms and frames. With NULL there are no functions. */
struct why_samples samples_of(const struct tally *tally, struct why_marks *marks,
			      struct arena *arena);
