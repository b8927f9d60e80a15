/*
 * The recent records of a recording, in the pieces and the order in which they came, and the state
 * that the older ones left. Together they make a whole recording that starts at `start`.
 */
#pragma once

#include "rewrite/record/carried_state.h"

/* Whole records of the kernel's types, which may be none. */
struct window_piece {
	struct window_piece *next;
	uint8_t *data;
	size_t size;
	bool ends_round;
	uint64_t first_time, last_time; /* the least and the greatest; the window sets them */
};

static inline struct bytes window_piece_records(const struct window_piece *piece)
{
	return (struct bytes){ piece->data, piece->size };
}

struct record_window {
	const struct record_times *times;
	struct carried_state *state;
	struct window_piece *oldest, *newest;
	uint64_t size;	    /* of the records */
	uint64_t start;	    /* a record that came in time is no earlier */
	uint64_t last_time; /* of any record so far */
};

void record_window_init(struct record_window *window, const struct record_times *times,
			const struct recorded_events *events);
/* Safe on all zeros. */
void record_window_free(struct record_window *window);
void window_piece_free(struct window_piece *piece);

/* Takes over the piece. */
void record_window_add(struct record_window *window, struct window_piece *piece);
/* Folds the records before `time` into the state. All of those should have come. */
void record_window_advance(struct record_window *window, uint64_t time);
/* Advances, to `latest` at most, until no more than `size` bytes are left. */
void record_window_shrink(struct record_window *window, uint64_t size, uint64_t latest);
