/* What following a cause needs beyond the tables. It is collected in the same pass as they are. */
#pragma once

#include "analysis/calls/call_pairing.h"
#include "analysis/chains/path_pieces.h"
#include "analysis/chains/wait_trails.h"
#include "view/report/options.h"

struct followed_call {
	const struct profile_entry *entry;
	const char *function; /* interned */
	uint64_t start, end;
	enum call_outcome outcome;
};

struct followed_sample {
	uint64_t time;
	const struct stack *stack;
};

typedef VEC(struct followed_sample) followed_samples;

/* All zeros is an empty one. It must outlast every other consumer of its pass. */
struct follow_data {
	struct wait_trails trails;
	struct path_pieces path;
	VEC(struct followed_call) calls; /* every timed call */
	/* By thread, in time order. Only for timed calls, and only with no histories to say what
	 * ran. */
	VEC(followed_samples) samples;

	struct consumer consumer;
	struct consumer *sources[4];
	struct span_observer call_observer;
	struct span_sink sample_sink;
	const struct event *cpu_event;
};

/* Whether its spans take time, so that a row has longest ones. */
static inline bool weight_can_be_followed(const struct weight *weight)
{
	return weight->unit == UNIT_NANOSECONDS && !weight->is_per_event;
}

/* Returns the consumer to run, which the data owns. */
struct consumer *follow_data_open(struct follow_data *data, struct session *session,
				  const struct report_options *options);
/* Adds to the options what the profile of this weight must keep. */
void follow_data_require(struct follow_data *data, const struct weight *weight,
			 struct profile_options *kept);
void follow_data_free(struct follow_data *data);
