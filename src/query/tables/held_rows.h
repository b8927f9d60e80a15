/*
 * A table whose column of functions cannot be filled until the pass has met all namesakes. In the
 * pass that column holds frames, and full chunks are kept from the destination.
 */
#pragma once

#include "base/spool.h"
#include "query/tables/filler.h"

struct held_rows {
	struct destination destination, *real;
	struct filler *filler;
	struct sql_table *table;
	struct spool chunks;
};

/* Holds `samples`, if its functions are wanted. */
void held_rows_start(struct held_rows *held, struct filler *filler);
/* Names the functions and hands the chunks on, unless the pass ended in `error`. Frees the rest. */
struct error *held_rows_release(struct held_rows *held, struct error *error);

/* The top bit tells it from a text's id, as in rows that an earlier recording left. */
static inline void row_set_sampled_frame(struct sql_table *samples, const struct frame *frame)
{
	row_set_if(samples, SAMPLE_FUNCTION, frame->function, TOP_BIT | (uintptr_t)frame);
}
