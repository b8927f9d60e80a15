#include "analysis/thread_lives.h"

static void hand_over(struct lives *lives, const struct life *life, struct stretch *stretch,
		      const struct departure *departure)
{
	stretch->thread = life->thread;
	stretch->comm = life->comm;
	stretch->cpu = life->cpu;
	stretch->state_name = lives->state_names[stretch->state];
	if (stretch->state != STATE_RUNNING) {
		stretch->has_sample = departure->has_sample;
		if (stretch->state != STATE_PREEMPTED)
			stretch->waker = life->waker ?: lives->unknown_waker;
		if (lives->sink->wants_stacks)
			stretch->stack = wait_stack(&lives->stacks, lives->resolver,
						    departure->stack, stretch->state);
	}
	lives->sink->add(lives->sink, stretch, lives->resolver);
}

/* Ends the present stretch, and starts the next at the same moment. */
static void end_stretch(struct lives *lives, struct life *life, enum thread_state state,
			uint64_t end, bool end_unobserved)
{
	struct stretch stretch = {
		.state = state,
		.start = life->since,
		.end = MAX(end, life->since),
		.start_unobserved = life->start_unobserved,
		.end_unobserved = end_unobserved,
	};

	stretch.length = stretch.end - stretch.start;
	if (stretch.length)
		hand_over(lives, life, &stretch, &life->departure);
	life->since = life->last_seen = stretch.end;
	life->start_unobserved = end_unobserved;
	life->losses = lives->losses;
	life->cpu_samples = 0;
	life->is_newborn = false;
	life->departure = (struct departure){ STATE_UNKNOWN };
	life->woken_at = 0;
	life->waker = NULL;
}

static bool spans_loss(const struct lives *lives, const struct life *life)
{
	return life->losses != lives->losses;
}

static void end_wait(struct lives *lives, struct life *life, uint64_t time, bool end_unobserved)
{
	end_stretch(lives, life, spans_loss(lives, life) ? STATE_UNKNOWN : life->departure.state,
		    time, end_unobserved);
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
	life->since = life->last_seen = time;
	life->start_unobserved = true;
	life->losses = lives->losses;
	life->phase = LIFE_ON_CPU;
}

void life_begin(struct lives *lives, struct life *life, uint64_t time)
{
	first_see(lives, life, time);
	life->start_unobserved = false;
	life->is_newborn = true;
	life->phase = LIFE_OFF_CPU;
	life->departure = (struct departure){ STATE_PREEMPTED };
}

static void wait_from_start(struct lives *lives, struct life *life, uint64_t time,
			    enum thread_state state)
{
	first_see(lives, life, MIN(lives->first_time, time));
	life->losses = 0;
	life->departure = (struct departure){ state };
	life->phase = LIFE_OFF_CPU;
}

void life_switch_in(struct lives *lives, struct life *life, uint64_t time, int32_t cpu)
{
	if (life->phase == LIFE_UNSEEN)
		wait_from_start(lives, life, time, STATE_WAITING);
	if (life->phase == LIFE_OFF_CPU)
		end_wait(lives, life, time, false);
	else if (life->phase == LIFE_ON_CPU && !life->is_early)
		lose_track(lives, life, time);
	life->is_early = false;
	life->cpu = cpu;
}

/* Only the switches of recorded threads are seen, so one may come back from a stranger unseen. */
static void infer_return(struct lives *lives, struct life *life, uint64_t time, enum sign sign)
{
	if (sign == SIGN_TIGHT || lives->events.has_cpu_samples) {
		end_wait(lives, life, time, true);
	} else if (life->woken_at) {
		end_wait(lives, life, life->woken_at, true);
	} else {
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

void life_switch_out(struct lives *lives, struct life *life, uint64_t time,
		     struct departure departure)
{
	life_seen_running(lives, life, time, SIGN_LAST);
	if (life->phase == LIFE_OVER)
		return;
	end_stretch(lives, life, STATE_RUNNING, time, false);
	life->phase = LIFE_OFF_CPU;
	life->departure = departure;
	life->is_early = false;
}

void life_split_run(struct lives *lives, struct life *life, uint64_t time)
{
	if (life->phase == LIFE_ON_CPU)
		end_stretch(lives, life, STATE_RUNNING, time, false);
}

void life_exit(struct lives *lives, struct life *life, uint64_t time)
{
	life_switch_out(lives, life, time, (struct departure){ STATE_UNKNOWN });
	life->phase = LIFE_OVER;
}

void life_outlast_recording(struct lives *lives, struct life *life, uint64_t time)
{
	if (life->is_newborn && !lives->inherits)
		return;
	/* Only CPU samples would show one that held its CPU throughout. */
	if (life->phase == LIFE_UNSEEN && life->is_watched && lives->first_time)
		wait_from_start(lives, life, time,
				lives->events.has_cpu_samples ? STATE_WAITING : STATE_UNKNOWN);
	if (life->phase == LIFE_OFF_CPU)
		end_wait(lives, life, time, true);
	else if (life->phase == LIFE_ON_CPU && spans_loss(lives, life))
		lose_track(lives, life, time);
	else if (life->phase == LIFE_ON_CPU)
		end_stretch(lives, life, STATE_RUNNING, time, true);
}

void life_report_wait(struct lives *lives, const struct life *life, uint64_t end, uint64_t length,
		      struct departure departure)
{
	bool is_total = end >= OFF_CPU_TOTALS_TIME;
	struct stretch stretch = { .state = departure.state, .length = length };

	stretch.end = is_total ? lives->first_time : end;
	stretch.start = is_total ? stretch.end : end - MIN(length, end);
	hand_over(lives, life, &stretch, &departure);
}
