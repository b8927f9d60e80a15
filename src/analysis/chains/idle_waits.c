#include "analysis/chains/idle_waits.h"

static bool can_bring_work(const struct activity *activity)
{
	return (activity->state == STATE_ASLEEP || activity->state == STATE_ASLEEP_OR_RUNNABLE) &&
	       activity->stack && activity->reason.futex_kind != FUTEX_KIND_MUTEX && !activity->waker;
}

static uint8_t *judge(const struct histories *histories, const struct thread_history *history)
{
	uint8_t *bits = xcalloc(history->stretches.count / 8 + 1, 1);
	uint32_t least = UINT32_MAX;

	history_each(stretch, history) {
		const struct activity *activity = activity_of(histories, stretch);

		if (can_bring_work(activity))
			least = MIN(least, activity->stack->depth);
	}
	history_each(stretch, history) {
		const struct activity *activity = activity_of(histories, stretch);
		size_t at = (size_t)(stretch - history->stretches.items);

		if (can_bring_work(activity) && activity->stack->depth == least)
			bits[at / 8] |= 1 << at % 8;
	}
	return bits;
}

struct idle_waits *idle_waits_find(const struct histories *histories)
{
	struct idle_waits *self = xmalloc(sizeof(*self));

	*self = (struct idle_waits){ histories, xcalloc(histories->threads.count, sizeof(void *)) };
	for (size_t i = 0; i < histories->threads.count; i++)
		self->bits[i] = judge(histories, &histories->threads.items[i]);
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
