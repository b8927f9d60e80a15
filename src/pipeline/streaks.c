#include "pipeline/streaks.h"

enum {
	FEWEST_TO_SWEEP = 16
};

void streaks_close_of(struct open_streaks *open, struct recording *recording, struct task *task,
		      streak_list *closed)
{
	struct streak *streak = &open->all.items[task->open_streak - 1];

	recording_close_streak(recording, &streak->run);
	vec_push(closed, *streak);
	*streak = open->all.items[--open->all.count];
	streak->task->open_streak = task->open_streak;
	task->open_streak = 0;
}

void streaks_close_all(struct open_streaks *open, struct recording *recording, streak_list *closed)
{
	while (open->all.count)
		streaks_close_of(open, recording, vec_last(&open->all).task, closed);
}

/* Threads that have stopped running would keep theirs open, and its pages in use. */
static void close_finished(struct open_streaks *open, struct recording *recording, uint64_t now,
			   streak_list *closed)
{
	for (size_t i = open->all.count; i--;)
		if (open->all.items[i].run.last_time < now)
			streaks_close_of(open, recording, open->all.items[i].task, closed);
	open->left_by_sweep = open->all.count;
}

void streaks_open(struct open_streaks *open, struct recording *recording,
		  const struct streak *streak, streak_list *closed)
{
	if (open->all.count >= 2 * open->left_by_sweep + FEWEST_TO_SWEEP)
		close_finished(open, recording, streak->run.time, closed);
	vec_push(&open->all, *streak);
	streak->task->open_streak = (uint32_t)open->all.count;
}
