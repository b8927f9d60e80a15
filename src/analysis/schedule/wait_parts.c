#include "analysis/schedule/wait_parts.h"

#include "analysis/shared.h"

enum {
	MOST_HELD = 1 << 16 /* for a thread whose readings have stopped */
};

struct stretch_output stretch_output_new(struct strpool *strings)
{
	static const char *const names[STATE_COUNT] = {
		[STATE_RUNNING] = "running",
		[STATE_ASLEEP] = "asleep",
		[STATE_ON_IO] = "on I/O",
		[STATE_RUNNABLE] = "runnable",
		[STATE_PREEMPTED] = "preempted",
		[STATE_ASLEEP_OR_RUNNABLE] = "asleep or runnable",
		[STATE_ON_IO_OR_RUNNABLE] = "on I/O or runnable",
		[STATE_WAITING] = "waiting",
		[STATE_UNKNOWN] = "unknown",
	};
	struct stretch_output output = { 0 };

	for (size_t i = 0; i < STATE_COUNT; i++)
		output.state_names[i] = strpool_add(strings, names[i]);
	return output;
}

void stretch_hand_over(struct stretch_output *output, struct stretch *stretch)
{
	bool is_wait = stretch->state != STATE_RUNNING;

	stretch->state_name = output->state_names[stretch->state];
	stretch->has_sample &= is_wait;
	if (!is_wait || state_waits_for_cpu(stretch->state)) {
		stretch->waker = (struct wakeup){ 0 };
		stretch->reason = (struct wait_reason){ is_wait ? CAUSE_RUN_QUEUE : CAUSE_CPU };
	} else if (stretch->state == STATE_UNKNOWN) {
		stretch->reason = (struct wait_reason){ 0 };
	}
	stretch->waker.stack =
		stretch->waker.stack && stretch->waker.thread && output->wants_waker_stacks
			? waker_stack(&output->waker_stacks, output->resolver, stretch->waker.stack)
			: NULL;
	stretch->stack = is_wait && output->wants_stacks
				 ? wait_stack(&output->stacks, output->resolver, stretch->stack,
					      stretch->state)
				 : NULL;
	sink_each(sink, output->sinks)
		if (is_wait || !sink->ignores_runs)
			sink->add(sink, stretch, output->resolver);
}

enum thread_state state_or_runnable(enum thread_state state)
{
	return state == STATE_ASLEEP  ? STATE_ASLEEP_OR_RUNNABLE
	       : state == STATE_ON_IO ? STATE_ON_IO_OR_RUNNABLE
				      : state;
}

static void hand_over_part(struct stretch_output *output, const struct stretch *whole,
			   enum thread_state state, uint64_t start, uint64_t end)
{
	if (start == end)
		return;

	struct stretch part = *whole;

	part.state = state;
	part.start = start;
	part.end = end;
	part.length = end - start;
	part.whole_length = whole->length;
	part.start_unobserved &= start == whole->start;
	part.end_unobserved &= end == whole->end;
	stretch_hand_over(output, &part);
}

/* As late as can be, since it needs the time of the wake-up. */
static void look_for_exit(struct stretch_output *output, struct wait *wait)
{
	if (wait->lacks_waker && output->wants_reasons)
		exit_wakers_explain(&output->exits, &wait->whole, wait->spawned, wait->asleep_until,
				    wait->ready_from);
}

static void hand_over_parts(struct stretch_output *output, struct wait *wait)
{
	const struct stretch *whole = &wait->whole;
	enum thread_state between = state_or_runnable(whole->state);
	uint64_t asleep_until = between == whole->state ? wait->ready_from : wait->asleep_until;

	look_for_exit(output, wait);
	hand_over_part(output, whole, whole->state, whole->start, asleep_until);
	hand_over_part(output, whole, between, asleep_until, wait->ready_from);
	hand_over_part(output, whole, STATE_RUNNABLE, wait->ready_from, whole->end);
}

static uint64_t doubt_of(const struct wait *wait)
{
	return wait->ready_from - wait->asleep_until;
}

static void narrow(struct wait *wait, const struct thread_waits *waits)
{
	if (waits->asleep_at > wait->asleep_until && waits->asleep_at < wait->ready_from)
		wait->asleep_until = waits->asleep_at;
	if (waits->ready_at > wait->asleep_until && waits->ready_at < wait->ready_from)
		wait->ready_from = waits->ready_at;
}

void thread_waits_begin(struct thread_waits *waits)
{
	waits->placed = 0;
	waits->has_total = true;
}

void thread_waits_add(struct thread_waits *waits, struct stretch_output *output, struct wait *wait)
{
	struct stretch *whole = &wait->whole;

	if (whole->state == STATE_UNKNOWN || output->wants_whole_waits) {
		if (whole->state != STATE_UNKNOWN)
			look_for_exit(output, wait);
		waits->has_total = false;
		stretch_hand_over(output, whole);
		return;
	}
	if (state_waits_for_cpu(whole->state)) {
		waits->placed += whole->length;
		stretch_hand_over(output, whole);
		return;
	}
	narrow(wait, waits);
	/* The recorder looks at every thread as it stops. */
	if (whole->end_unobserved && wait->asleep_until > whole->start &&
	    wait->ready_from == whole->end)
		wait->asleep_until = whole->end;
	if (!doubt_of(wait) || !output->expects_readings || whole->end_unobserved) {
		waits->placed += whole->end - wait->ready_from;
		hand_over_parts(output, wait);
		return;
	}
	if (waits->held.count == MOST_HELD)
		thread_waits_release(waits, output);
	vec_push(&waits->held, *wait);
}

/* It is nearly always one wait. Several share the time, each by how much of it is in doubt. */
static void place_run_queue_time(struct thread_waits *waits, uint64_t total)
{
	uint64_t doubt = 0;

	vec_each(wait, &waits->held) {
		doubt += doubt_of(wait);
		waits->placed += wait->whole.end - wait->ready_from;
	}

	uint64_t left = MIN(total - MIN(waits->placed, total), doubt);

	waits->placed += left;
	vec_each(wait, &waits->held) {
		uint64_t own = doubt_of(wait);
		uint64_t share = doubt ? (uint64_t)((unsigned __int128)left * own / doubt) : 0;

		left -= share;
		doubt -= own;
		wait->ready_from -= share;
		wait->asleep_until = wait->ready_from;
	}
}

void thread_waits_take_reading(struct thread_waits *waits, struct stretch_output *output,
			       const struct schedstat_reading *reading, bool is_waiting)
{
	bool has_total = reading->run_delay != SCHEDSTAT_GONE;
	bool tells = has_total && waits->has_total;

	if (reading->asleep_at || reading->ready_at) {
		waits->asleep_at = reading->asleep_at;
		waits->ready_at = reading->ready_at;
	}
	vec_each(wait, &waits->held)
		narrow(wait, waits);
	if (tells)
		place_run_queue_time(waits, reading->run_delay);
	thread_waits_release(waits, output);
	/* A move to another CPU adds to the total before the wait ends. */
	waits->placed =
		tells && is_waiting ? MIN(waits->placed, reading->run_delay) : reading->run_delay;
	waits->has_total = has_total;
	if (!has_total)
		thread_waits_free(waits);
}

void thread_waits_release(struct thread_waits *waits, struct stretch_output *output)
{
	vec_each(wait, &waits->held)
		hand_over_parts(output, wait);
	waits->held.count = 0;
	waits->has_total = false;
}

void thread_waits_free(struct thread_waits *waits)
{
	vec_free(&waits->held);
}
