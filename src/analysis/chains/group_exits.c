#include "analysis/chains/group_exits.h"

/* Of running, from the exit of the thread that ends a process to that of one that it kills. */
#define LONGEST_DEATH_NS (10 * NS_PER_MS)

/* One that outlives a main thread which merely left goes on to work, or to sleep. */
static bool only_dies_after(const struct histories *histories, const struct thread_history *history,
			    uint64_t time)
{
	uint64_t ran = 0;

	for (const struct kept_stretch *stretch =
		     &history->stretches
			      .items[history_find(history, time, history->stretches.count - 2)];
	     stretch->start < history->exit_time; stretch++) {
		const struct activity *activity = activity_of(histories, stretch);

		if (activity->state == STATE_RUNNING)
			ran += stretch[1].start - MAX(stretch->start, time);
		else if (activity->state == STATE_ASLEEP &&
			 stretch[1].start > time + LONGEST_DEATH_NS)
			return false;
		if (ran > LONGEST_DEATH_NS)
			return false;
	}
	return true;
}

bool group_exits_find(struct histories *histories)
{
	VEC(const struct thread_history *) enders = { 0 }; /* by process */
	bool has_any = false;

	/* If another thread ended the process, the main thread's last wait leads to it. */
	vec_each(history, &histories->threads) {
		if (!history->exit_time)
			continue;
		vec_extend(&enders, (size_t)history->thread->process_index + 1);

		const struct thread_history **ender = &enders.items[history->thread->process_index];

		if (history->thread->pid == history->thread->tid)
			*ender = history;
	}
	vec_each(history, &histories->threads) {
		const struct thread_history *ender =
			history->exit_time && enders.items
				? enders.items[history->thread->process_index]
				: NULL;

		if (ender && ender->end && history->exit_time > ender->exit_time &&
		    only_dies_after(histories, history, ender->exit_time)) {
			history->killer = ender;
			has_any = true;
		}
	}
	vec_free(&enders);
	return has_any;
}
