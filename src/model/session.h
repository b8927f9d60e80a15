/* One recording being read, and all that its consumers share. */
#pragma once

#include "base/hash.h"
#include "base/strpool.h"
#include "format/recording.h"
#include "model/filter.h"
#include "model/resolver.h"

/* How much of the recording is missing or unnamed. Complete when the consumers' finish() runs. */
struct quality {
	uint64_t samples, lost;
	uint64_t lost_side_records;	  /* of maps, threads and switches, where the file tells */
	uint64_t doubted_samples;	  /* that have no program, as its exec may have been lost */
	uint64_t first_time, last_time;	  /* of records with real times; NO_TIME and 0 with none */
	uint64_t stacks[STACK_END_COUNT]; /* of those that were unwound */
	uint64_t dump_wanted;		  /* a dump size that would complete most of the cut ones */
	uint64_t frames, unnamed_frames;  /* of those that were looked up */
};

/* Those that could not be unwound to their root, as against those that a limit of depth cut. */
static inline uint64_t quality_cut_stacks(const struct quality *quality)
{
	const uint64_t *stacks = quality->stacks;

	return stacks[STACK_CUT_DUMP] + stacks[STACK_CUT_NO_RULE] + stacks[STACK_CUT_NO_BINARY] +
	       stacks[STACK_CUT_REGISTER] + stacks[STACK_CUT_SWITCH];
}

static inline uint64_t quality_unwound_stacks(const struct quality *quality)
{
	return quality_cut_stacks(quality) + quality->stacks[STACK_WHOLE] +
	       quality->stacks[STACK_CUT_DEPTH] + quality->stacks[STACK_CUT_NO_MEMORY];
}

/* --hide-idle and --show-idle. With neither, see `states_idle_time` in analysis/weight.h. */
enum idle_choice {
	IDLE_UNCHOSEN,
	IDLE_HIDDEN,
	IDLE_SHOWN,
};

struct session {
	const struct header *header;
	const struct recording_totals *totals; /* look only after the last batch */
	const struct filter *filter;	       /* or NULL */
	const struct reporter *reporter;
	struct binaries *binaries;
	struct strpool *strings;   /* of comms, frames' names and spans' labels */
	struct resolver *resolver; /* for the caller's thread, before and after the batches */
	bool hides_arguments;	   /* of programs, as what is made may be passed on */
	enum idle_choice idle;
	struct quality quality;
	struct intmap analyses;	 /* the consumers that are shared; see analysis/shared.h */
	unsigned workers, slots; /* how many values a batch's `worker` and `slot` take */
};
