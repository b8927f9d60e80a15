/*
 * Where drained records wait while another thread unwinds their samples. They leave in the order
 * that they came, a round at a time, so the rounds of the file are those of the rings.
 *
 * Draining comes first. Nothing here waits for the other thread unless it is asked to, and once
 * too much is held, the oldest rounds leave as they are, with their stack bytes.
 */
#pragma once

#include "rewrite/record/sample_unwinder.h"

struct unwind_queue;

struct unwound_round {
	struct bytes records;
	uint64_t late_samples; /* that still have their stack bytes */
	bool is_whole;	       /* it ends a round of the rings */
};

/* The unwinder is the queue's unless that has just settled. */
struct unwind_queue *unwind_queue_new(struct sample_unwinder *unwinder);
/* Takes NULL. */
void unwind_queue_free(struct unwind_queue *queue);

void unwind_queue_add(struct unwind_queue *queue, struct bytes records);
/* Hands over what was added. */
void unwind_queue_submit(struct unwind_queue *queue, bool ends_round);
/* Hands over what was added, and waits until the unwinder has had all of it and is idle. */
void unwind_queue_settle(struct unwind_queue *queue);
/*
 * The oldest of what was handed over, valid until the next call. False if none is ready.
 */
bool unwind_queue_take(struct unwind_queue *queue, struct unwound_round *round);
