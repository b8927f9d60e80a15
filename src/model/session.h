/* One recording being read, and all that its consumers share. */
#pragma once

#include "base/strpool.h"
#include "format/recording.h"
#include "model/filter.h"
#include "model/resolver.h"

/* How much of the recording is missing or unnamed. Complete when the consumers' finish() runs. */
struct quality {
	uint64_t samples, lost;
	uint64_t first_time, last_time;	  /* of records with real times; NO_TIME and 0 with none */
	uint64_t stacks[STACK_END_COUNT]; /* of those that were unwound */
	uint64_t dump_wanted;		  /* a dump size that would complete most of the cut ones */
	uint64_t frames, unnamed_frames;  /* of those that were looked up */
};

struct session {
	const struct header *header;
	const struct recording_totals *totals; /* look only after the last batch */
	const struct filter *filter;	       /* or NULL */
	const struct reporter *reporter;
	struct binaries *binaries;
	struct strpool *strings;   /* of comms, frames' names and spans' labels */
	struct resolver *resolver; /* for the caller's thread, before and after the batches */
	struct quality quality;
	unsigned workers, slots; /* how many values a batch's `worker` and `slot` take */
};
