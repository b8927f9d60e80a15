/* The serial stage: records in time order, set in their threads, gathered into batches. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "format/losses.h"
#include "model/consumer.h"
#include "model/group_reads.h"
#include "model/machine.h"

/* What all the consumers of a pass ask for, together. */
struct demand {
	uint8_t *needs; /* an `enum need` for each event */
	bool records[RECORD_TYPE_COUNT];
	bool frames, kernel_symbols, whole_groups;
};

struct batch_reader {
	struct recording *recording;
	struct recorded_machine machine;
	struct group_reads groups;
	struct demand demand;
	struct quality *quality;
	struct loss_tally losses;

	bool may_load_ahead, is_loading_ahead;
	pthread_t loader;
	struct binary *loading;
	atomic_bool has_loaded;
};

typedef VEC(struct sample) sample_list;

/* Replaces the list's contents. Samples read before a failure are in it still. */
struct error *reader_fill(struct batch_reader *reader, sample_list *samples,
			  enum read_state *state);
/* Ends the reading, and completes the quality's counts of losses. */
void reader_finish(struct batch_reader *reader);
