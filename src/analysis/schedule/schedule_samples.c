/* What each sample says has happened to which thread. */
#include "analysis/schedule/schedule_state.h"
#include "analysis/shared.h"

enum {
	/* Bounds what a sink holds for a thread that never leaves its CPU. */
	SAMPLES_PER_STRETCH = 4096,
};

static enum wakeup_origin origin_of(struct stretch_output *output,
				    const struct schedule_event *event, const struct sample *sample)
{
	if (event->may_be_remote && !sample->record.callchain.count)
		return ORIGIN_HIDDEN;
	/* Only then, as it takes the kernel's symbols. */
	return output->wants_reasons
		       ? wakeup_origin_of(&output->waker_stacks, output->resolver, sample)
		       : ORIGIN_INTERRUPT;
}

static struct wakeup waker_of(struct schedule *self, const struct schedule_event *event,
			      const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct wakeup waker = { sample->comm, sample->thread,
				event_has_stacks(record->event) ? sample->stack : NULL,
				record->time };

	if (!sample->thread->tid ||
	    (event->flags && tp_field_integer(event->flags, record->raw) & TP_IN_INTERRUPT)) {
		enum wakeup_origin origin = origin_of(&self->lives.output, event, sample);

		if (origin != ORIGIN_SENDER || !sample->thread->tid) {
			waker.name = origin == ORIGIN_HIDDEN ? self->lives.unknown_waker
							     : self->interrupt;
			waker.thread = NULL;
		}
	}
	/* A task that is nearly gone has its id only in the payload. */
	if (unlikely(waker.thread && waker.thread->tid < 0)) {
		const struct life *gone =
			event->own_pid ? observed_life(self, (int32_t)tp_field_integer(
								     event->own_pid, record->raw))
				       : NULL;

		waker.name = gone ? gone->comm : self->lives.unknown_waker;
		waker.thread = gone ? gone->thread : NULL;
	}
	return waker;
}

static void note_wakeup(struct schedule *self, const struct schedule_event *event,
			const struct sample *sample, struct life *own, int32_t pid)
{
	struct life *life = observed_life(self, pid);
	struct wakeup waker = waker_of(self, event, sample);

	/* The first event is in the waker's context; later ones may be on the woken CPU. */
	if (!life) {
		struct unidentified_thread *earlier = schedule_unidentified(self, pid);

		if (!earlier->waker.name && !earlier->switched_in)
			earlier->waker = waker;
	} else if (life->phase == LIFE_ON_CPU) {
		life_woken_on_cpu(life, waker);
	} else if (life->phase == LIFE_OFF_CPU && !life->waker.time) {
		life->waker = waker;
		if (unlikely(life->is_newborn) && self->lives.are_scheduled)
			life->since = MAX(life->since, waker.time);
		/* Passing on a lock of the kernel's shows no tie between two processes. */
		if (life->departure.state != STATE_ON_IO && !life->departure.has_kernel_names)
			exit_wakers_add_wakeup(&self->lives.output.exits, life->thread,
					       waker.thread);
		if (own && own == life->new_child && waker.thread)
			life_release_parent(own);
	}
}

static void note_next(struct schedule *self, const struct record *record, int32_t pid)
{
	struct life *life = observed_life(self, pid);

	if (life) {
		life_switch_in(&self->lives, life, record->time, record->cpu);
	} else if (pid > 0) {
		struct unidentified_thread *earlier = schedule_unidentified(self, pid);

		earlier->switched_in = record->time;
		earlier->cpu = record->cpu;
	}
}

void departure_set_uninterruptible(struct departure *departure, enum sleep_kind kind)
{
	departure->state = kind == SLEEP_NOT_FOR_IO ? STATE_ASLEEP : STATE_ON_IO;
	departure->has_kernel_names = kind != SLEEP_UNNAMED;
}

struct departure schedule_departure(struct schedule *self, const struct schedule_event *event,
				    const struct sample *sample, uint64_t bits)
{
	struct departure departure = { STATE_WAITING, .has_sample = true };

	if (event_has_stacks(sample->record.event))
		departure.stack = sample->stack;
	if (event->value && bits & event->io_bits && !(bits & event->idle_bits))
		departure_set_uninterruptible(
			&departure,
			sleep_kind_of(&self->sleep_kinds, self->lives.output.resolver, sample));
	else if (event->value)
		departure.state = bits & event->sleep_bits ? STATE_ASLEEP : STATE_PREEMPTED;
	return departure;
}

static void note_switch(struct schedule *self, const struct schedule_event *event,
			const struct sample *sample, struct life *life)
{
	struct lives *lives = &self->lives;
	uint64_t bits = event->value ? tp_field_integer(event->value, sample->record.raw) : 0;
	uint64_t time = sample->record.time;
	struct departure departure = schedule_departure(self, event, sample, bits);

	if (lives->tells_switches)
		schedule_describe_switch(self, event, sample, bits, life);
	if (!life)
		return;
	if (lives->events.has_switch_records)
		life->coming = departure;
	else if (bits & event->dead_bits)
		life_exit(lives, life, time);
	else
		life_switch_out(lives, life, time, departure);
	sink_each(sink, lives->output.sinks)
		if (sink->leaving)
			sink->leaving(sink, sample);
}

static void note_cpu_sample(struct lives *lives, struct life *life, const struct sample *sample)
{
	if (life->phase == LIFE_OVER)
		return;
	sink_each(sink, lives->output.sinks)
		if (sink->sampled)
			sink->sampled(sink, sample);
	if (++life->cpu_samples >= SAMPLES_PER_STRETCH)
		life_split_run(lives, life, sample->record.time);
}

/* With no switches to follow, the waits are those that the kernel or `inject` timed. */
static void take_timed_wait(struct schedule *self, const struct schedule_event *event,
			    const struct sample *sample, struct life *own)
{
	const struct record *record = &sample->record;

	if (event->role == ROLE_COUNTED_WAIT) {
		struct life *life = intmap_get(
			&self->by_pid, (uint32_t)tp_field_integer(event->other_pid, record->raw));

		if (!life)
			return;
		life->waker = waker_of(self, event, sample);
		life_report_wait(&self->lives, life, record->time,
				 tp_field_integer(event->value, record->raw),
				 (struct departure){ event->state });
	} else if (own && (event->role == ROLE_OFF_CPU || event->role == ROLE_SWITCH)) {
		uint64_t bits = event->value ? tp_field_integer(event->value, record->raw) : 0;
		struct departure departure = schedule_departure(self, event, sample, bits);

		own->cpu = record->cpu;
		departure.state = state_or_runnable(departure.state);
		life_report_wait(&self->lives, own, record->time, record->period, departure);
	}
}

static void note_own_context(struct schedule *self, const struct schedule_event *event,
			     const struct sample *sample, struct life *life)
{
	if (event->own_pid)
		schedule_identify(self, life,
				  (int32_t)tp_field_integer(event->own_pid, sample->record.raw));
	if (unlikely(self->unidentified.count && life->phase != LIFE_ON_CPU))
		schedule_catch_up(self, life);
	life->return_cpu = sample->record.cpu;
	life_seen_running(&self->lives, life, sample->record.time,
			  event->role == ROLE_SYSCALL_EXIT ? SIGN_TIGHT : SIGN_LOOSE);
	if (life->phase == LIFE_ON_CPU)
		life->cpu = sample->record.cpu;
}

void schedule_take_sample(struct schedule *self, const struct sample *sample)
{
	struct lives *lives = &self->lives;
	const struct record *record = &sample->record;
	const struct schedule_event *event = &lives->events.events[record->event->index];

	if (event->role == ROLE_NONE ||
	    (event->role == ROLE_OFF_CPU && follows_switches(&lives->events)))
		return;

	struct life *life = life_of(self, sample);

	/* A task that is nearly gone has its id only in the payload. */
	if (unlikely(sample->thread->tid < 0) && lives->outlast_exits && event->own_pid)
		life = observed_life(self, (int32_t)tp_field_integer(event->own_pid, record->raw));
	/* Every switch is recorded, so only `inject` gives one a period. */
	self->is_injected |= event->role == ROLE_SWITCH && record->period > 1;
	if (!follows_switches(&lives->events) || self->is_injected) {
		take_timed_wait(self, event, sample, life);
		return;
	}
	if (life)
		note_own_context(self, event, sample, life);
	else if (!sample->thread->tid)
		lives->sees_every_wakeup = self->may_see_every_wakeup;

	int32_t other =
		event->other_pid ? (int32_t)tp_field_integer(event->other_pid, record->raw) : 0;

	if (event->role == ROLE_SWITCH) {
		note_switch(self, event, sample, life);
		if (!lives->events.has_switch_records)
			note_next(self, record, other);
	} else if (event->role == ROLE_WAKEUP ||
		   (event->role == ROLE_COUNTED_WAIT && event->state != STATE_RUNNABLE)) {
		note_wakeup(self, event, sample, life, other);
		if (lives->tells_wakeups && event->role == ROLE_WAKEUP && !event->is_echo)
			schedule_tell_notice(self, event, sample, life);
	} else if (event->role == ROLE_MOVE) {
		schedule_tell_notice(self, event, sample, life);
	} else if (event->role == ROLE_MIGRATION && life) {
		life_migrated(life);
	} else if (event->role == ROLE_RUNTIME && (life = observed_life(self, other))) {
		uint64_t ran = tp_field_integer(event->value, record->raw);

		life->stay.charged += ran;
		life_ran(lives, life, record->time - MIN(ran, record->time), record->time);
	} else if (event->role == ROLE_CPU_SAMPLE && life) {
		note_cpu_sample(lives, life, sample);
	}
}
