#include "analysis/chains/wait_trails.h"

#include "base/bisect.h"

enum {
	MOST_EARLIER_STRETCHES =
		1024 /* or a waker that never sleeps is read through for each wait */
};

/* Kept beside the histories, whose activities would multiply if these stacks told them apart. */
struct recorded_wakeup {
	uint64_t wait_start;
	const struct stack *stack;
	uint32_t waker; /* its index */
} __attribute__((packed));

static void add_wait(struct schedule_sink *sink, const struct stretch *stretch,
		     struct resolver *resolver)
{
	struct wait_trails *self = container_of(sink, struct wait_trails, schedule_sink);

	if (!stretch->waker.stack)
		return;
	vec_extend(&self->wakeups, (size_t)stretch->thread->index + 1);

	recorded_wakeups *wakeups = &self->wakeups.items[stretch->thread->index];
	const struct recorded_wakeup wakeup = { stretch->start, stretch->waker.stack,
						stretch->waker.thread->index };
	size_t at = wakeups->count;

	/* A sleep that was held for a reading comes a little late. */
	vec_push(wakeups, wakeup);
	for (; at && wakeups->items[at - 1].wait_start > wakeup.wait_start; at--)
		wakeups->items[at] = wakeups->items[at - 1];
	wakeups->items[at] = wakeup;
}

static void take_histories(struct history_sink *sink, const struct histories *histories,
			   struct error *lack)
{
	container_of(sink, struct wait_trails, history_sink)->histories = lack ? NULL : histories;
	error_free(lack);
}

struct consumer *wait_trails_open(struct wait_trails *self, struct session *session)
{
	*self = (struct wait_trails){
		.history_sink = { take_histories },
		.schedule_sink = { .wants_waker_stacks = true,
				   .ignores_runs = true,
				   .add = add_wait },
	};
	if (!schedule_has_switches(session->header))
		return NULL;

	struct consumer *consumer = histories_open(session, &self->history_sink);

	/* Both sinks are of one analysis, which the caller need hold only once. */
	consumer_free(schedule_open(session, &self->schedule_sink));
	return consumer;
}

void wait_trails_free(struct wait_trails *self)
{
	vec_each(wakeups, &self->wakeups)
		vec_free(wakeups);
	vec_free(&self->wakeups);
}

struct trail_wait trail_wait_of(const struct wait_trails *self, const struct thread *thread,
				const struct kept_stretch *stretch)
{
	const struct activity *activity = activity_of(self->histories, stretch);

	if (activity->kind != ACTIVITY_OBSERVED || activity->state == STATE_RUNNING)
		return (struct trail_wait){ 0 };
	return (struct trail_wait){ thread, stretch, activity, stretch->start, stretch[1].start };
}

static const struct kept_stretch *stretch_at(const struct thread_history *history, uint64_t time)
{
	return &history->stretches.items[history_find(history, time, 0)];
}

const struct thread_history *trail_history_of(const struct wait_trails *self,
					      const struct thread *thread)
{
	const struct histories *histories = self->histories;

	if (!histories || thread->index >= histories->threads.count ||
	    !history_of(histories, thread)->thread)
		return NULL;
	return history_of(histories, thread);
}

struct trail_wait trail_wait_at(const struct wait_trails *self, const struct thread *thread,
				uint64_t time)
{
	const struct thread_history *history = trail_history_of(self, thread);

	return history ? trail_wait_of(self, thread, stretch_at(history, time))
		       : (struct trail_wait){ 0 };
}

struct span trail_wait_span(const struct trail_wait *wait)
{
	const struct activity *activity = wait->activity;
	const struct stack *stack = activity->stack;

	return (struct span){ .thread = wait->thread,
			      .comm = activity->comm,
			      .frame = stack && stack->depth ? stack->frames[0] : NULL,
			      .stack = stack,
			      .start = wait->start,
			      .end = wait->end,
			      .weight = wait->end - wait->start,
			      .cpu = wait->stretch->cpu,
			      .start_unobserved = activity->start_unobserved,
			      .end_unobserved = activity->end_unobserved };
}

static const struct stack *stack_at_wakeup(const struct wait_trails *self,
					   const struct trail_wait *wait)
{
	if (wait->thread->index >= self->wakeups.count)
		return NULL;

	const recorded_wakeups *wakeups = &self->wakeups.items[wait->thread->index];
	size_t at = bisect(i, 0, wakeups->count, wakeups->items[i].wait_start < wait->start);

	/* The histories put the thread that ended a process in place of one that it killed. */
	if (at == wakeups->count || wakeups->items[at].wait_start != wait->start ||
	    wakeups->items[at].waker != wait->activity->waker->index)
		return NULL;
	return wakeups->items[at].stack;
}

static bool is_sleep(const struct activity *activity)
{
	return activity->kind == ACTIVITY_OBSERVED && activity->state != STATE_RUNNING &&
	       activity->state != STATE_UNKNOWN && !state_waits_for_cpu(activity->state);
}

struct trail_waker trail_waker_of(const struct wait_trails *self, const struct trail_wait *wait)
{
	struct trail_waker waker = { wait->activity->waker };

	if (!waker.thread)
		return waker;

	const struct thread_history *history = history_of(self->histories, waker.thread);
	uint64_t longest = 0;
	unsigned earlier = 0;

	waker.stack = stack_at_wakeup(self, wait);
	waker.has_exited = history->exit_time && history->exit_time <= wait->end;
	for (const struct kept_stretch *stretch = stretch_at(history, wait->end - 1);
	     stretch->start; stretch--) {
		if (stretch[1].start <= wait->start &&
		    (waker.last.thread || earlier++ == MOST_EARLIER_STRETCHES))
			break;

		const struct activity *activity = activity_of(self->histories, stretch);
		uint64_t start = MAX(stretch->start, wait->start);
		uint64_t shared = MAX(MIN(stretch[1].start, wait->end), start) - start;

		if (activity->state == STATE_RUNNING)
			waker.running += shared;
		else if (state_waits_for_cpu(activity->state))
			waker.runnable += shared;
		if (!is_sleep(activity))
			continue;
		waker.asleep += shared;
		/* As in chain_goes_on(): a sleep that ends no sooner could lead round in a circle.
		 */
		if (stretch[1].start >= wait->end)
			continue;
		if (!waker.last.thread)
			waker.last = trail_wait_of(self, waker.thread, stretch);
		if (shared > longest) {
			longest = shared;
			waker.longest = trail_wait_of(self, waker.thread, stretch);
		}
	}
	return waker;
}
