/*
 * Lets a streak of one thread's samples pass through the serial stage as one item. It is placed
 * when the merge reaches its first sample, and stays open while the merge goes on. Whatever must be
 * ordered against it closes it: another record of its thread, or any record that is no sample. What
 * lies after that goes back into the merge. So a thread's samples stay in order, each is placed as
 * it would be alone, and none passes a side record.
 */
#pragma once

#include "format/recording.h"
#include "model/machine.h"

/* A sample that has been placed and, if `run.streak_length` is not 0, those after it. */
struct streak {
	struct sample first;
	struct run run;
	struct task *task;
	enum summed_samples summed;
};

typedef VEC(struct streak) streak_list;

/* All zeros is an empty one. */
struct open_streaks {
	streak_list all;
	size_t left_by_sweep;
};

/* Each appends those that it closes to `closed`. */
void streaks_open(struct open_streaks *open, struct recording *recording,
		  const struct streak *streak, streak_list *closed);
void streaks_close_of(struct open_streaks *open, struct recording *recording, struct task *task,
		      streak_list *closed);
void streaks_close_all(struct open_streaks *open, struct recording *recording, streak_list *closed);
