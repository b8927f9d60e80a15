#include "view/browser/follow_words.h"

#include "view/report/words.h"

uint64_t follower_origin(const struct follower *follower)
{
	const struct histories *histories = follower->data->trails.histories;

	return histories ? histories->start : follower->host.session->quality.first_time;
}

bool has_place_in_time(struct thread_time time)
{
	return time.thread && time.end < OFF_CPU_TOTALS_TIME;
}

void out_named_thread(struct outbuf *out, const struct thread *thread, const char *comm)
{
	out_name(out, comm ?: thread->last_comm ?: "thread");
	out_printf(out, " %" PRId32, thread->tid);
}

void out_duration(struct outbuf *out, uint64_t duration, int width)
{
	size_t start = out->size;

	out_weight(out, duration, UNIT_NANOSECONDS);
	out_pad(out, start, width);
}

void out_moment(struct outbuf *out, const struct follower *follower, uint64_t time)
{
	out_printf(out, "%.6f s",
		   (double)(time - MIN(follower_origin(follower), time)) / NS_PER_SECOND);
}

static void out_detail(struct outbuf *out, const char *lead, const char *text)
{
	if (!text)
		return;
	out_text(out, lead);
	out_name(out, text);
}

void out_state(struct outbuf *out, const struct activity *activity)
{
	static const char *const kinds[] = { [ACTIVITY_UNOBSERVED] = "not observed",
					     [ACTIVITY_UNBORN] = "not yet started",
					     [ACTIVITY_EXITED] = "exited" };
	const struct wait_reason *reason = &activity->reason;

	out_name(out, kinds[activity->kind] ?: activity->state_name);
	if (reason->cause > CAUSE_RUN_QUEUE)
		out_printf(out, " (%s)", cause_name(reason->cause));
}

static void out_call_and_object(struct outbuf *out, const struct wait_reason *reason)
{
	out_detail(out, " in ", reason->syscall);
	out_detail(out, " on ", reason->object);
}

void out_activity(struct outbuf *out, const struct activity *activity)
{
	out_state(out, activity);
	out_call_and_object(out, &activity->reason);
}

void out_activity_and_waker(struct outbuf *out, const struct activity *activity)
{
	out_state(out, activity);
	if (activity->kind == ACTIVITY_OBSERVED && activity->waker) {
		out_detail(out, ", woken by ", activity->waker_name);
		out_text(out, activity->reason.syscall || activity->reason.object ? "," : "");
	}
	out_call_and_object(out, &activity->reason);
}
