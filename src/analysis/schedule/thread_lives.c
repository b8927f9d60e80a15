#include "analysis/schedule/thread_lives.h"

#include "analysis/shared.h"

/* The longest that leaving a CPU takes, and that coming back to an idle one does. */
#define SWITCH_NS (20 * NS_PER_US)
#define RETURN_NS (200 * NS_PER_US)

static struct wait describe(const struct lives *lives, const struct life *life,
			    const struct departure *departure, uint64_t start, uint64_t end)
{
	return (struct wait){ { .thread = life->thread,
				.comm = life->comm,
				.state = departure->state,
				.cpu = life->cpu,
				.return_cpu = life->return_cpu,
				.start = start,
				.end = end,
				.length = end - start,
				.waker = life->waker.name ? life->waker
							  : (struct wakeup){ lives->unknown_waker },
				.stack = departure->stack,
				.has_sample = departure->has_sample },
			      .spawned = life->spawned,
			      .asleep_until = start,
			      .ready_from = end };
}

/* The wake-up can come just before the switch, from another CPU. */
static bool was_woken_early(const struct lives *lives, const struct life *life,
			    const struct stretch *sleep)
{
	uint64_t time = life->early_waker.time;

	if (!time || sleep->end_unobserved || sleep->state == STATE_UNKNOWN)
		return false;
	/* Otherwise it may have called off an earlier sleep, and this one's wake-up be unseen. */
	return lives->sees_every_wakeup ||
	       (time + SWITCH_NS >= sleep->start && sleep->length <= RETURN_NS);
}

static void place_wakeup(const struct lives *lives, const struct life *life, struct wait *wait)
{
	struct stretch *whole = &wait->whole;
	uint64_t time = life->waker.time;

	if (!time && was_woken_early(lives, life, whole)) {
		whole->waker = life->early_waker;
		time = whole->start;
	}
	wait->lacks_waker = whole->waker.name == lives->unknown_waker &&
			    (time || !lives->sees_every_wakeup) && !whole->end_unobserved &&
			    !state_waits_for_cpu(whole->state);
	if (!time && lives->sees_every_wakeup)
		time = whole->end;
	if (time)
		wait->asleep_until = wait->ready_from = MIN(MAX(time, whole->start), whole->end);
}

static void confirm_wait(struct lives *lives, struct life *life)
{
	if (life->unconfirmed.whole.length)
		thread_waits_add(&life->waits, &lives->output, &life->unconfirmed);
	life->unconfirmed.whole.length = 0;
}

static bool needs_reason(const struct lives *lives, const struct stretch *wait)
{
	return lives->reasons && wait->state != STATE_UNKNOWN && !state_waits_for_cpu(wait->state);
}

void life_settle_sleep(struct lives *lives, struct life *life)
{
	struct stretch *sleep = &life->unsettled.whole;

	if (!sleep->length)
		return;
	sleep->reason = wait_reasons_find(lives->reasons, sleep, life->pid);
	thread_waits_add(&life->waits, &lives->output, &life->unsettled);
	sleep->length = 0;
	if (life->has_late_reading)
		thread_waits_take_reading(&life->waits, &lives->output, &life->late_reading, false);
	life->has_late_reading = false;
}

static void add_wait(struct lives *lives, struct life *life, struct wait *wait)
{
	place_wakeup(lives, life, wait);
	if (!state_waits_for_cpu(wait->whole.state) || life->has_late_reading)
		life_settle_sleep(lives, life);
	if (needs_reason(lives, &wait->whole)) {
		if (!lives->leaves_out_cpus && !lives->output.wants_whole_waits &&
		    wait_reasons_await_result(lives->reasons, &wait->whole)) {
			life->unsettled = *wait;
			return;
		}
		wait->whole.reason = wait_reasons_find(lives->reasons, &wait->whole, life->pid);
	}
	if (lives->leaves_out_cpus && lives->events.has_migrations && !wait->whole.end_unobserved) {
		life->unconfirmed = *wait;
		return;
	}
	if (lives->leaves_out_cpus)
		wait->whole.state = STATE_UNKNOWN;
	thread_waits_add(&life->waits, &lives->output, wait);
}

static void hand_over_present(struct lives *lives, struct life *life, enum thread_state state,
			      uint64_t end, bool end_unobserved)
{
	struct wait wait = describe(lives, life, &life->departure, life->since, end);
	struct stretch *stretch = &wait.whole;

	stretch->state = state;
	stretch->start_unobserved = life->start_unobserved;
	stretch->end_unobserved = end_unobserved;
	if (state == STATE_RUNNING)
		stretch_hand_over(&lives->output, stretch);
	else
		add_wait(lives, life, &wait);
}

/* Ends the present stretch, and starts the next at the same moment. */
static void end_stretch(struct lives *lives, struct life *life, enum thread_state state,
			uint64_t end, bool end_unobserved)
{
	end = MAX(end, life->since);
	if (unlikely(lives->leaves_out_cpus))
		confirm_wait(lives, life);
	if (end > life->since && (state != STATE_RUNNING || lives->output.wants_runs))
		hand_over_present(lives, life, state, end, end_unobserved);
	if (state == STATE_RUNNING) {
		life->ran += end - life->since;
	} else {
		life->stay.waited += end - life->since;
		life->stay.since = end;
		life->stay.since_unobserved = end_unobserved;
	}
	life->since = life->last_seen = end;
	life->start_unobserved = end_unobserved;
	life->losses = lives->losses;
	life->cpu_samples = 0;
	life->is_newborn = false;
	life->departure = (struct departure){ STATE_UNKNOWN };
	life->has_snapshot = false;
	life->waker = (struct wakeup){ 0 };
}

static bool spans_loss(const struct lives *lives, const struct life *life)
{
	return life->losses != lives->losses;
}

static void end_wait(struct lives *lives, struct life *life, uint64_t time, bool end_unobserved)
{
	bool slept = !state_waits_for_cpu(life->departure.state);

	/* It may have slept any number of times since that wake-up, or before it. */
	if (spans_loss(lives, life))
		life->waker = (struct wakeup){ 0 };
	end_stretch(lives, life, spans_loss(lives, life) ? STATE_UNKNOWN : life->departure.state,
		    time, end_unobserved);
	if (slept) {
		life->new_child = NULL;
		life->spawned = NULL;
		life->awake_since = time;
	}
	life->early_waker.time = 0;
	life->phase = LIFE_ON_CPU;
}

/* It was running when last seen, and anything may have happened from then until `time`. */
static void lose_track(struct lives *lives, struct life *life, uint64_t time)
{
	end_stretch(lives, life, STATE_RUNNING, life->last_seen, true);
	end_stretch(lives, life, STATE_UNKNOWN, time, true);
}

static void first_see(struct lives *lives, struct life *life, uint64_t time)
{
	life->since = life->last_seen = life->stay.since = time;
	life->start_unobserved = life->stay.since_unobserved = true;
	life->losses = lives->losses;
	life->phase = LIFE_ON_CPU;
}

void life_tell_change(const struct lives *lives, const struct life *life, struct life_change change)
{
	change.thread = life->thread;
	change.comm = life->comm;
	sink_each(sink, lives->output.sinks)
		if (sink->changed)
			sink->changed(sink, &change);
}

void lives_tell_switch(const struct lives *lives, const struct cpu_switch *change)
{
	sink_each(sink, lives->output.sinks)
		if (sink->switched)
			sink->switched(sink, change);
}

/* Once its running stretch has ended. */
static void end_stay(const struct lives *lives, struct life *life, char state, bool is_seen)
{
	struct cpu_switch *stay = &life->stay;

	if (!lives->tells_switches)
		return;
	stay->kind = is_seen ? SWITCH_OF_THREAD : SWITCH_NOT_SEEN;
	stay->thread = life->thread;
	stay->comm = life->comm;
	stay->cpu = life->cpu;
	stay->time = life->since;
	stay->details.state = stay->details.state ?: state;
	lives_tell_switch(lives, stay);
	stay->waited = stay->charged = 0;
	stay->is_first = false;
	stay->details.state = 0;
	stay->details.stack = NULL;
	stay->details.next.pid = -1;
}

void life_begin(struct lives *lives, struct life *life, uint64_t time)
{
	first_see(lives, life, time);
	life->start_unobserved = false;
	life->is_newborn = life->stay.is_first = true;
	life->phase = LIFE_OFF_CPU;
	life->departure = (struct departure){ STATE_RUNNABLE };
	thread_waits_begin(&life->waits);
}

static void wait_from_start(struct lives *lives, struct life *life, uint64_t time,
			    enum thread_state state)
{
	first_see(lives, life, MIN(lives->first_time, time));
	life->losses = 0;
	if (!life->has_snapshot)
		life->departure = (struct departure){ state };
	life->phase = LIFE_OFF_CPU;
}

void life_switch_in(struct lives *lives, struct life *life, uint64_t time, int32_t cpu)
{
	life->return_cpu = cpu;
	if (life->phase == LIFE_UNSEEN)
		wait_from_start(lives, life, time, STATE_WAITING);
	if (life->phase == LIFE_OFF_CPU)
		end_wait(lives, life, time, false);
	else if (life->phase == LIFE_ON_CPU && !life->is_early)
		lose_track(lives, life, time);
	life->is_early = false;
	life->cpu = cpu;
}

/* Only the switches of recorded threads are seen, so one may come back after another program's
 * unseen. */
static void infer_return(struct lives *lives, struct life *life, uint64_t time, enum sign sign)
{
	if (sign == SIGN_TIGHT || lives->events.cpu_event) {
		end_wait(lives, life, time, true);
	} else {
		const struct stack *stack = life->departure.stack;

		if (life->waker.time)
			end_wait(lives, life, life->waker.time, false);
		life->departure.stack = stack;
		life->departure.state = STATE_UNKNOWN;
		end_wait(lives, life, time, true);
	}
	/* A sample can fall between a switch and its record. */
	life->is_early = lives->events.has_switch_records;
}

void life_seen_running(struct lives *lives, struct life *life, uint64_t time, enum sign sign)
{
	if (life->phase == LIFE_UNSEEN) {
		first_see(lives, life, time);
		life->is_early = lives->events.has_switch_records;
	} else if (life->phase == LIFE_ON_CPU && spans_loss(lives, life)) {
		lose_track(lives, life, time);
	} else if (life->phase == LIFE_OFF_CPU) {
		/* A switch record or the kernel's own count is coming, and will be exact. */
		bool may_wait = lives->events.has_switch_records || lives->events.has_runtimes;

		if (sign != SIGN_LAST && may_wait && !spans_loss(lives, life))
			return;
		infer_return(lives, life, time, sign);
	}
	life->last_seen = MAX(life->last_seen, time);
}

void life_ran(struct lives *lives, struct life *life, uint64_t start, uint64_t now)
{
	if (life->phase == LIFE_OFF_CPU && !lives->events.has_switch_records)
		end_wait(lives, life, start, false);
	life_seen_running(lives, life, now, SIGN_LOOSE);
}

/* Where sched_switch does not give it. Only an exit departs in an unknown state. */
static char letter_of(enum thread_state state)
{
	static const char letters[STATE_COUNT] = {
		[STATE_ASLEEP] = 'S',
		[STATE_ON_IO] = 'D',
		[STATE_PREEMPTED] = 'R',
		[STATE_UNKNOWN] = 'X',
	};

	return letters[state] ?: '?';
}

void life_switch_out(struct lives *lives, struct life *life, uint64_t time,
		     struct departure departure)
{
	life_seen_running(lives, life, time, SIGN_LAST);
	if (!state_waits_for_cpu(departure.state))
		life_settle_sleep(lives, life);
	if (life->phase == LIFE_OVER)
		return;
	end_stretch(lives, life, STATE_RUNNING, time, false);
	end_stay(lives, life, letter_of(departure.state), true);
	life->return_cpu = -1;
	life->phase = LIFE_OFF_CPU;
	life->departure = departure;
	life->is_early = false;
	if (life->was_woken_leaving)
		life->waker = life->early_waker;
	life->was_woken_leaving = false;
}

void life_woken_on_cpu(struct life *life, struct wakeup waker)
{
	if (life->was_woken_leaving)
		return;
	life->early_waker = waker;
	life->was_woken_leaving = life->coming.has_sample;
}

void life_split_run(struct lives *lives, struct life *life, uint64_t time)
{
	if (life->phase == LIFE_ON_CPU)
		end_stretch(lives, life, STATE_RUNNING, time, false);
}

void life_migrated(struct life *life)
{
	life->unconfirmed.whole.state = STATE_UNKNOWN;
}

void life_release_parent(struct life *child)
{
	struct life *parent = child->parent;

	if (!parent || parent->new_child != child)
		return;
	parent->new_child = NULL;
	if (parent->departure.state == STATE_ON_IO && !parent->departure.has_kernel_names)
		parent->departure.state = STATE_ASLEEP;
}

void life_take_reading(struct lives *lives, struct life *life,
		       const struct schedstat_reading *reading)
{
	if (life->unsettled.whole.length && life->phase == LIFE_ON_CPU && !life->has_late_reading) {
		life->late_reading = *reading;
		life->has_late_reading = true;
		return;
	}
	life_settle_sleep(lives, life);
	confirm_wait(lives, life);
	thread_waits_take_reading(&life->waits, &lives->output, reading,
				  life->phase == LIFE_OFF_CPU);
}

void life_take_snapshot(struct lives *lives, struct life *life, struct departure departure)
{
	if (life->phase == LIFE_UNSEEN) {
		life->departure = departure;
		life->has_snapshot = life->is_watched = true;
	} else if (life->phase == LIFE_OFF_CPU && life->departure.state == STATE_ASLEEP &&
		   !life->departure.has_sample && !spans_loss(lives, life)) {
		life->departure = departure;
	}
}

/* It was forked, and has not been seen on a watched CPU. */
static bool is_elsewhere(const struct lives *lives, const struct life *life)
{
	return life->is_newborn && (lives->leaves_out_cpus || !lives->inherits);
}

void life_exit(struct lives *lives, struct life *life, uint64_t time)
{
	life_release_parent(life);
	if (!lives->leaves_out_cpus || life->phase == LIFE_ON_CPU)
		life_switch_out(lives, life, time, (struct departure){ STATE_UNKNOWN });
	else if (life->phase == LIFE_OFF_CPU && !is_elsewhere(lives, life))
		end_wait(lives, life, time, true);
	if (life->phase != LIFE_OVER)
		life_tell_change(lives, life, (struct life_change){ LIFE_EXITED, .time = time });
	life->phase = LIFE_OVER;
}

static void end_last_stretch(struct lives *lives, struct life *life, uint64_t time)
{
	/* Only CPU samples would show one that held its CPU throughout. */
	if (life->phase == LIFE_UNSEEN && life->is_watched && lives->first_time)
		wait_from_start(lives, life, time,
				lives->events.cpu_event ? STATE_WAITING : STATE_UNKNOWN);
	if (life->phase == LIFE_OFF_CPU)
		end_wait(lives, life, time, true);
	else if (life->phase == LIFE_ON_CPU && spans_loss(lives, life))
		lose_track(lives, life, time);
	else if (life->phase == LIFE_ON_CPU)
		end_stretch(lives, life, STATE_RUNNING, time, true);
}

void life_outlast_recording(struct lives *lives, struct life *life, uint64_t time)
{
	bool was_running = life->phase == LIFE_ON_CPU;

	if (!is_elsewhere(lives, life))
		end_last_stretch(lives, life, time);
	if (was_running)
		end_stay(lives, life, '?', false);
	life_settle_sleep(lives, life);
	confirm_wait(lives, life);
	thread_waits_release(&life->waits, &lives->output);
}

void life_report_wait(struct lives *lives, const struct life *life, uint64_t end, uint64_t length,
		      struct departure departure)
{
	bool is_total = end >= OFF_CPU_TOTALS_TIME;
	struct wait wait =
		is_total ? describe(lives, life, &departure, lives->first_time, lives->first_time)
			 : describe(lives, life, &departure, end - MIN(length, end), end);

	wait.whole.length = length;
	if (needs_reason(lives, &wait.whole))
		wait.whole.reason = wait_reasons_find(lives->reasons, &wait.whole, life->pid);
	stretch_hand_over(&lives->output, &wait.whole);
}
