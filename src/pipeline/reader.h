/*
 * The serial stage: records in time order, set in their threads, gathered into batches. Unless the
 * pass needs total order, streaks go through it undecoded. What it makes does not depend on the
 * number of workers.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "format/losses.h"
#include "model/consumer.h"
#include "model/group_reads.h"
#include "pipeline/names_pass.h"
#include "pipeline/streaks.h"
#include "pipeline/warm_up.h"

/* What all the consumers of a pass ask for, together. */
struct demand {
	uint8_t *needs; /* an `enum need` for each event */
	bool records[RECORD_TYPE_COUNT];
	enum order order;
	bool frames, kernel_symbols, whole_groups, ignores_machine, takes_sums;
};

struct batch_reader {
	struct recording *recording;
	struct recorded_machine machine;
	struct group_reads groups;
	struct demand demand;
	struct quality *quality;
	struct loss_tally losses;
	struct names_pass names;

	struct open_streaks open;
	/* What is ready for a batch but did not fit, from `next_waiting` on. */
	streak_list waiting;
	size_t next_waiting;
	uint64_t mark, batch_count;
	enum read_state end_state; /* to be told once nothing is waiting */

	bool may_load_ahead, is_loading_ahead;
	pthread_t loader;
	struct binary *loading;
	atomic_bool has_loaded;
	atomic_bool defers_names; /* until then */
	struct warm_up warm_up;
};

typedef VEC(struct sample) sample_list;

/* A batch as the reader leaves it: single samples or, if there are streaks among them, a list. */
struct raw_batch {
	sample_list samples;
	streak_list streaks;
	uint64_t mark; /* for recording_release(), once it and those before it are consumed */
};

/* Before the first batch. */
void reader_start(struct batch_reader *reader, unsigned workers);
/* Replaces the contents of `raw`, which holds what was read before a failure too. */
struct error *reader_fill(struct batch_reader *reader, struct raw_batch *raw, struct batch *batch,
			  enum read_state *state);
/* On any thread: decodes the streaks, and gives the batch its samples. */
struct error *reader_complete(const struct batch_reader *reader, struct raw_batch *raw,
			      struct batch *batch);
/* Whether a batch had better be named later. If so, it has no use for a slot or its bytes. */
static inline bool reader_awaits_names(const struct batch_reader *reader)
{
	return reader->defers_names && !reader->has_loaded;
}

/* Ends the reading, and completes the quality's counts of losses. */
void reader_finish(struct batch_reader *reader);
