/* A stretch of a recording that is already in time order, to be merged where it lies. */
#pragma once

#include "format/chunks.h"

enum run_kind {
	RUN_SORTED,
	RUN_AT_ONCE, /* records with no time to sort by */
	RUN_ROUND,   /* one FINISHED_ROUND record */
	RUN_PAYLOAD, /* one record, and the payload that follows it */
};

/*
 * Whole records. A run is one user of its chunk. A streak is a sorted run of one thread's samples:
 * it can be merged and placed as if it were one sample, and decoded by any worker.
 */
struct run {
	const uint8_t *pos, *end;
	struct chunk *chunk;
	uint64_t time, last_time; /* of its first record, and of its last */
	uint64_t number;	  /* in file order, which decides between equal times */
	enum run_kind kind;
	uint16_t streak_length; /* in samples; 0 if it is no streak */
	/* If it is one: */
	bool has_user_samples;
	uint64_t thread; /* the pid and tid, as the samples hold them */
};
