#include "rewrite/record/record_loop.h"

#include <errno.h>

#include "capture/attach.h"
#include "capture/host_description.h"
#include "rewrite/record/drain_priority.h"
#include "rewrite/record/pauses.h"

enum {
	/* The longest that a record waits in a ring, and so what a killed recorder loses. */
	ROUND_MS = 200,
	LOW_LATENCY_ROUND_MS = 25, /* It takes two rounds to reach a reader's output. */
	SNAPSHOT_ROUND_MS = 10,
	SIGNAL_LOOK_MS = 10,
	LONGEST_RING_LOOK_MS = 20,
	RING_BYTES_PER_LOOK_MS = 8 << 20, /* twice what copies of stacks can fill */
};

/* The first entries of what is polled; the rings of tracking, samples and paths follow. */
enum {
	POLL_SIGNALS,
	POLL_OUTPUT,
	POLL_CONTROL,
	POLL_SERIES,
	POLL_RINGS
};

struct error *recorder_start_sampling(struct recorder *recorder)
{
	attach_enable(&recorder->events.sampling, &recorder->events.target);
	attach_enable(&recorder->events.anchors.inherited, &recorder->events.target);
	series_start_watching(recorder->series);
	return drain_start_marks(&recorder->drain);
}

/*
 * A ring that woke the recorder would do so at a call's entry, whose stack is what fills it, and
 * the recorder would take the CPU inside that call. So those rings are looked at by the clock.
 */
static bool polls_sample_rings(const struct recorder *recorder)
{
	return !recorder->options.calls;
}

static uint64_t ring_look_ms(const struct recorded_events *events)
{
	uint64_t ms = LONGEST_RING_LOOK_MS;

	vec_each(ring, &events->sample_rings)
		ms = MIN(ms, MAX(ring->size / RING_BYTES_PER_LOOK_MS, 1));
	return ms;
}

static bool any_sample_ring_is_filling(const struct recorded_events *events)
{
	vec_each(ring, &events->sample_rings)
		if (ring_head(ring) - ring_tail(ring) >=
		    events->sampling.all.items->attr.wakeup_watermark)
			return true;
	return false;
}

static void list_descriptors(struct recorder *recorder)
{
	vec_push(&recorder->polled, (struct pollfd){ recorder->signals.fd, POLLIN });
	/* A pipe whose reader has gone gives POLLERR. */
	vec_push(&recorder->polled, (struct pollfd){ recorder->output.sink->fd });
	vec_push(&recorder->polled, (struct pollfd){ control_fd(&recorder->control), POLLIN });
	vec_push(&recorder->polled, (struct pollfd){ series_fd(recorder->series), POLLIN });
	vec_each(ring, &recorder->events.tracking_rings)
		vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
	if (polls_sample_rings(recorder))
		vec_each(ring, &recorder->events.sample_rings)
			vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
	vec_each(ring, &recorder->events.paths.rings)
		vec_push(&recorder->polled, (struct pollfd){ ring_fd(ring), POLLIN });
}

/* Returns whether any ring is ready, and sets `*is_live` if any still has a thread to hear from. */
static bool review_rings(ring_list *rings, struct pollfd *polled, bool *is_live)
{
	bool is_ready = false;

	vec_each(ring, rings) {
		is_ready |= polled->revents & POLLIN;
		if (polled->revents & (POLLHUP | POLLERR))
			ring_next_fd(ring);
		polled->fd = ring_fd(ring);
		*is_live |= polled++->fd >= 0;
	}
	return is_ready;
}

/* Waits until `deadline` at most, and returns whether a ring of samples is filling. */
static bool wait_until(struct recorder *recorder, uint64_t deadline)
{
	struct recorded_events *events = &recorder->events;
	struct pollfd *polled = recorder->polled.items;
	uint64_t now = monotonic_ms();
	bool is_live = false;

	if (poll(polled, recorder->polled.count, (int)(deadline - MIN(now, deadline))) <= 0)
		return false;
	review_rings(&events->tracking_rings, polled + POLL_RINGS, &is_live);

	bool is_filling =
		polls_sample_rings(recorder) &&
		review_rings(&events->sample_rings,
			     polled + POLL_RINGS + events->tracking_rings.count, &is_live);

	/* These never hang up, and so say nothing of whether the target lives. */
	for (size_t i = 1; i <= events->paths.rings.count; i++)
		is_filling |= polled[recorder->polled.count - i].revents & POLLIN;
	if (polled[POLL_SIGNALS].revents) {
		recorder->was_interrupted = run_signals_take(&recorder->signals);
		signal_cut_look(&recorder->drain.cut, recorder->was_interrupted);
		if (!recorder->drain.cut.time)
			schedstat_read_last(&recorder->drain.schedstat,
					    (uint32_t)recorder->workload.pid);
		recorder->should_stop =
			recorder->was_interrupted || workload_has_ended(&recorder->workload);
	}
	if (polled[POLL_SERIES].revents)
		series_take_signal(recorder->series);
	if (!is_live && events->target.kind == TARGET_TASKS)
		recorder->should_stop = true;
	recorder->has_lost_reader = polled[POLL_OUTPUT].revents;
	return is_filling;
}

static struct error *start_late(struct recorder *recorder)
{
	TRY(recorder_start_sampling(recorder));
	schedstat_start(&recorder->drain.schedstat, &recorder->events);
	recorder->enable_time = UINT64_MAX;
	return NULL;
}

static struct error *switch_events(struct recorder *recorder, const struct control_command *command)
{
	bool resumes;

	TRY(pauses_obey(&recorder->drain, command, recorder->enable_time != UINT64_MAX, &resumes));
	return resumes ? start_late(recorder) : NULL;
}

static uint64_t next_toggle_time(const struct recorder *recorder)
{
	const toggle_times *times = &recorder->options.toggles;

	return recorder->toggles_done < times->count
		       ? recorder->start_ms + times->items[recorder->toggles_done]
		       : UINT64_MAX;
}

static struct error *toggle_events(struct recorder *recorder)
{
	const struct control_command command = { recorder->toggles_done++ % 2 ? CONTROL_DISABLE
									      : CONTROL_ENABLE };

	TRY(switch_events(recorder, &command));
	control_tell(&recorder->control, &command);
	return NULL;
}

static struct error *obey_control(struct recorder *recorder)
{
	struct pollfd *polled = &recorder->polled.items[POLL_CONTROL];
	struct control_command command;
	bool has_command =
		polled->revents && control_take(&recorder->control, &recorder->events.sampling,
						recorder->events.listed, &command);

	if (has_command && command.verb == CONTROL_SNAPSHOT && recorder->series) {
		series_snapshot(recorder->series);
		recorder->owes_snapshot = true;
		has_command = false;
	} else if (recorder->owes_snapshot && !series_is_waiting(recorder->series)) {
		control_acknowledge(&recorder->control,
				    &(struct control_command){ CONTROL_SNAPSHOT });
		recorder->owes_snapshot = false;
	}
	*polled = (struct pollfd){ recorder->owes_snapshot ? -1 : control_fd(&recorder->control),
				   POLLIN };
	if (!has_command)
		return NULL;
	if (command.verb == CONTROL_STOP)
		recorder->should_stop = true;
	else if (command.verb == CONTROL_SNAPSHOT)
		TRY(drain_round(&recorder->drain));
	else
		TRY(switch_events(recorder, &command));
	control_acknowledge(&recorder->control, &command);
	return NULL;
}

/* A JVM's interpreted methods can be named only while it lives. */
static unsigned round_period(const struct recorder *recorder)
{
	return recorder->options.low_latency || recorder->drain.runtimes.has_run[RUNTIME_JAVA]
		       ? LOW_LATENCY_ROUND_MS
		       : ROUND_MS;
}

struct error *recorder_follow(struct recorder *recorder)
{
	uint64_t round_time = monotonic_ms() + round_period(recorder);

	ask_for_short_turns();
	list_descriptors(recorder);
	while (!recorder->should_stop && !recorder->drain.is_full) {
		uint64_t context_wait = context_poll(&recorder->drain.context);
		uint64_t schedstat_wait = schedstat_poll(&recorder->drain.schedstat);
		uint64_t poll_time = MIN(context_wait, schedstat_wait) + monotonic_ms();
		uint64_t deadline = MIN(round_time, recorder->enable_time);

		deadline = MIN(deadline, next_toggle_time(recorder));
		signal_cut_look(&recorder->drain.cut, false);
		if (recorder->drain.cut.events)
			deadline = MIN(deadline, monotonic_ms() + SIGNAL_LOOK_MS);
		if (!polls_sample_rings(recorder))
			deadline = MIN(deadline, monotonic_ms() + ring_look_ms(&recorder->events));

		bool is_filling = wait_until(recorder, MIN(deadline, poll_time)) ||
				  (!polls_sample_rings(recorder) &&
				   any_sample_ring_is_filling(&recorder->events));
		uint64_t now = monotonic_ms();

		if (recorder->has_lost_reader) {
			errno = EPIPE;
			return error_errno("cannot write %s", recorder->output.sink->name);
		}
		if (recorder->was_interrupted && recorder->drain.cut.time)
			break; /* before the poller hears of what the signal did */
		if (now >= recorder->enable_time)
			TRY(start_late(recorder));
		if (now >= next_toggle_time(recorder))
			TRY(toggle_events(recorder));
		TRY(obey_control(recorder));
		recorder->wakeups += is_filling;
		if (is_filling || now >= round_time) {
			TRY(drain_round(&recorder->drain));
			TRY(series_end_round(recorder->series, &recorder->drain,
					     recorder->wakeups));
			round_time = now + round_period(recorder);
		} else {
			TRY(drain_tracking(&recorder->drain));
		}
		if (series_wants_rounds(recorder->series))
			round_time = MIN(round_time, now + SNAPSHOT_ROUND_MS);
		if (recorder->drain.owes_names)
			round_time = now;
	}
	return NULL;
}
