#include "analysis/chains/idle_waits.h"

#include "analysis/chains/homes.h"
#include "model/own_frame.h"

/* What the thread still slept in as the recording ended; or NULL. */
static const struct activity *final_sleep(const struct wait_places *places,
					  const struct place_thread *thread)
{
	const struct kept_stretch *last = thread->last_sleep;
	const struct activity *activity = last ? activity_of(places->histories, last) : NULL;

	return activity && activity->end_unobserved && last[1].start >= thread->history->end
		       ? activity
		       : NULL;
}

static bool rests_at_end(const struct place_thread *thread)
{
	vec_each(place, &thread->places)
		if (place->is_last)
			return place->is_idle;
	return false;
}

/*
 * By thread: whether its last sleep is a hang, wherever it is. It is if no thread of its process is
 * left that could wake it, or if one that is not idle waits for it to exit.
 */
static bool *find_hung(const struct wait_places *places)
{
	autofree bool *can_go_on = xcalloc(places->process_count, sizeof(bool));
	scoped(intmap_free) struct intmap awaited = { 0 };
	bool *is_hung = xcalloc(places->count, sizeof(bool));

	place_thread_each(thread, places) {
		const struct activity *sleep = final_sleep(places, thread);

		if (!thread->history->exit_time &&
		    (!sleep || !sleep->reason.futex_kind || sleep->reason.has_time_limit))
			can_go_on[thread->history->thread->process_index] = true;
		if (sleep && sleep->reason.futex_kind == FUTEX_KIND_JOIN && !rests_at_end(thread))
			intmap_put(&awaited, (uint32_t)sleep->reason.awaited_task, thread);
	}
	place_thread_each(thread, places) {
		const struct thread *task = thread->history->thread;

		is_hung[task->index] =
			final_sleep(places, thread) && (!can_go_on[task->process_index] ||
							intmap_get(&awaited, (uint32_t)task->tid));
	}
	return is_hung;
}

/* A wait of which nothing is known: one between two looks, or from before the recording. */
static bool is_blank(const struct activity *activity)
{
	const struct stack *stack = activity->stack;

	if (activity->state != STATE_ASLEEP && activity->state != STATE_ASLEEP_OR_RUNNABLE &&
	    activity->state != STATE_WAITING)
		return false;
	return !activity->reason.cause && !activity->reason.syscall &&
	       (!stack || (stack->depth == 1 && frame_origin(stack->frames[0]) == ORIGIN_MARKER));
}

static bool is_at_idle_place(const struct place_thread *thread, const struct place_visit *visit)
{
	return visit->place && thread->places.items[visit->place - 1].is_idle;
}

/* The sleeps that have stacks are a sample of those that have none. */
static bool mostly_idles(const struct place_thread *thread)
{
	size_t idle = 0, others = 0;

	vec_each(visit, &thread->visits) {
		const struct activity *activity = visit->activity;

		if (is_at_idle_place(thread, visit))
			idle += visit->count;
		else if (activity->kind == ACTIVITY_OBSERVED && activity->state != STATE_RUNNING &&
			 !state_waits_for_cpu(activity->state) && !is_blank(activity))
			others += visit->count;
	}
	return idle > 3 * others;
}

/* `is_idle` is room for a flag by activity. */
static uint8_t *mark_stretches(const struct place_thread *thread, bool is_hung, bool *is_idle)
{
	const struct thread_history *history = thread->history;
	bool has_any = false, are_blanks_idle = mostly_idles(thread);

	vec_each(visit, &thread->visits) {
		is_idle[visit->activity->index] = is_at_idle_place(thread, visit) ||
						  (are_blanks_idle && is_blank(visit->activity) &&
						   !visit->activity->end_unobserved);
		has_any |= is_idle[visit->activity->index];
	}
	if (!has_any)
		return NULL;

	uint8_t *bits = xcalloc(history->stretches.count / 8 + 1, 1);

	history_each(stretch, history) {
		size_t at = (size_t)(stretch - history->stretches.items);

		if (is_idle[stretch->activity] && !(is_hung && stretch == thread->last_sleep))
			bits[at / 8] |= 1 << at % 8;
	}
	return bits;
}

struct idle_waits *idle_waits_find(const struct histories *histories)
{
	struct idle_waits *self = xmalloc(sizeof(*self));
	scoped(wait_places_free) struct wait_places places;

	*self = (struct idle_waits){ histories, xcalloc(histories->threads.count, sizeof(void *)) };
	wait_places_find(&places, histories);
	homes_mark(&places);

	autofree bool *is_hung = find_hung(&places);
	autofree bool *is_idle = xcalloc(histories->activities.count, sizeof(bool));

	place_thread_each(thread, &places) {
		uint32_t index = thread->history->thread->index;

		self->bits[index] = mark_stretches(thread, is_hung[index], is_idle);
	}
	return self;
}

void idle_waits_free(struct idle_waits *self)
{
	if (!self)
		return;
	for (size_t i = 0; i < self->histories->threads.count; i++)
		free(self->bits[i]);
	free(self->bits);
	free(self);
}
