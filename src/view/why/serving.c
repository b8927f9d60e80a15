#include "view/why/serving.h"

#include "analysis/chains/idle_waits.h"

enum {
	LEAST_PERCENT_WAITING = 80, /* of the main thread's life, less its waits for a CPU */
	LEAST_PERCENT_WORKING = 10, /* of that life, for the other threads together */
};

static bool is_own_work(enum time_cause cause)
{
	return cause == CAUSE_CPU || cause == CAUSE_DISK || cause == CAUSE_PAGE_FAULT;
}

static bool waits_for_no_thread(const struct histories *histories,
				const struct thread_history *command)
{
	uint64_t waiting = 0, unqueued = 0;

	history_each(stretch, command) {
		const struct activity *activity = activity_of(histories, stretch);
		enum time_cause cause = activity->reason.cause;
		uint64_t length = stretch[1].start - stretch->start;

		if (activity->kind != ACTIVITY_OBSERVED || cause == CAUSE_RUN_QUEUE)
			continue;
		unqueued += length;
		if (!activity->waker && !is_own_work(cause) && cause != CAUSE_CHILD &&
		    (cause == CAUSE_TIMER || schedule_has_wakeups(histories->session->header)))
			waiting += length;
	}
	return percent_of(waiting, unqueued) >= LEAST_PERCENT_WAITING;
}

static uint64_t work_of_others(const struct histories *histories,
			       const struct thread_history *command)
{
	struct idle_waits *idle = idle_waits_find(histories);
	uint64_t work = 0;

	vec_each(history, &histories->threads) {
		history_each(stretch, history) {
			const struct activity *activity = activity_of(histories, stretch);

			if (history != command && activity->kind == ACTIVITY_OBSERVED &&
			    (is_own_work(activity->reason.cause) ||
			     (activity->waker && activity->waker != command->thread &&
			      !stretch_is_idle(idle, history->thread, stretch))))
				work += stretch[1].start - stretch->start;
		}
	}
	idle_waits_free(idle);
	return work;
}

bool command_only_waits(const struct histories *histories, const struct thread_history *command)
{
	return waits_for_no_thread(histories, command) &&
	       percent_of(work_of_others(histories, command), command->end - command->start) >=
		       LEAST_PERCENT_WORKING;
}
