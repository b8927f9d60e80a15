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

/* With no wake-ups recorded, the sleeps that have stacks are a sample of those that have none. */
static bool waits_for_no_thread(const struct histories *histories,
				const struct thread_history *command)
{
	bool has_wakeups = schedule_has_wakeups(histories->session->header);
	uint64_t waiting = 0, unqueued = 0, unexplained = 0, for_others = 0;

	history_each(stretch, command) {
		const struct activity *activity = activity_of(histories, stretch);
		enum time_cause cause = activity->reason.cause;
		uint64_t length = stretch[1].start - stretch->start;

		if (activity->kind != ACTIVITY_OBSERVED || cause == CAUSE_RUN_QUEUE)
			continue;
		unqueued += length;
		if (is_own_work(cause))
			continue;
		if (!activity->waker && cause != CAUSE_CHILD &&
		    (cause == CAUSE_TIMER || has_wakeups))
			waiting += length;
		else if (!has_wakeups && !activity->waker && cause == CAUSE_UNKNOWN &&
			 (!activity->stack || activity->stack->depth <= 1))
			unexplained += length;
		else
			for_others += length;
	}
	if (percent_of(waiting, waiting + for_others) >= LEAST_PERCENT_WAITING)
		waiting += unexplained;
	return percent_of(waiting, unqueued) >= LEAST_PERCENT_WAITING;
}

/* Where no wakers were recorded, a lock that was got in the end was another thread's. */
static bool is_wait_for_worker(const struct histories *histories, const struct activity *activity,
			       const struct thread *command)
{
	if (activity->waker)
		return activity->waker != command;
	return activity->reason.cause == CAUSE_LOCK && !activity->end_unobserved &&
	       !schedule_has_wakeups(histories->session->header);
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
			     (is_wait_for_worker(histories, activity, command->thread) &&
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
