/*
 * Finds the runs of samples in a mapped file, on any number of threads. A helper guesses where the
 * first record of a later window starts, and frames from there. A run depends only on where it
 * starts, so one that starts where the scanner has arrived is right, and any other is never used.
 */
#pragma once

#include "format/event_index.h"
#include "format/run.h"

enum {
	MOST_WINDOWS_AHEAD = 32
};

struct framed_window {
	const uint8_t *start, *limit; /* the limit is the end of all records */
	enum {
		WINDOW_UNUSED,
		WINDOW_QUEUED,
		WINDOW_TAKEN,
		WINDOW_FRAMED
	} state;
	VEC(struct run) runs;
};

/* All zeros but for `events` is one that finds no streaks and has no helpers. */
struct framing {
	const struct event_index *events;
	uint16_t thread_at; /* where every sample has its pid and tid; 0 to find no streaks */
	unsigned windows_ahead;

	const struct framed_window *current;
	size_t next_run;
	atomic_uint queued;
	pthread_mutex_t lock; /* guards the windows' states */
	struct framed_window windows[MOST_WINDOWS_AHEAD];
};

/*
 * The run that starts with the whole sample at `pos`, which has a time. It stops at the end of the
 * window. One thread at a time.
 */
struct run framing_follow(struct framing *framing, const struct chunk *chunk, const uint8_t *pos,
			  const uint8_t *limit);
/* From any thread. False if there was nothing to do. */
bool framing_lend_a_hand(struct framing *framing);
void framing_free(struct framing *framing);
