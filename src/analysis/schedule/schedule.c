/* Turns samples and records into what happened to which thread. */
#include "analysis/schedule/schedule.h"

#include "analysis/recording_scope.h"
#include "analysis/schedule/sleep_kinds.h"
#include "analysis/schedule/thread_lives.h"
#include "analysis/shared.h"
#include "format/pause_record.h"
#include "model/earlier_wait.h"
#include "model/snapshot_stack.h"

enum {
	/* Bounds what a sink holds for a thread that never leaves its CPU. */
	SAMPLES_PER_STRETCH = 4096,
};

/* What was seen of a thread before anything showed which one it is. */
struct unidentified_thread {
	uint64_t switched_in, woken_at;
	int32_t cpu;
	const char *waker;
};

struct schedule {
	struct consumer consumer;
	struct session *session;
	struct lives lives;
	VEC(struct life *) by_thread;
	/* By the pid in tracepoints, which in a pid namespace is not the sample's tid. */
	struct intmap by_pid, unidentified;
	const char *interrupt;
	struct sleep_kinds sleep_kinds;
	bool may_see_every_wakeup; /* it does, if its events prove to be of whole CPUs */
	bool is_injected;
	bool starts_late; /* as with -D: forks and exits are recorded before switches are */
	bool is_of_cgroups, has_told_of_pause;
	struct pause_state pause;
	struct arena arena;
};

static struct life *life_of(struct schedule *self, const struct sample *sample)
{
	const struct thread *thread = sample->thread;

	/* 0 is every CPU's idle task, and -1 any task that is nearly gone. */
	if (thread->tid <= 0)
		return NULL;
	vec_extend(&self->by_thread, (size_t)thread->index + 1);

	struct life **life = &self->by_thread.items[thread->index];

	if (unlikely(!*life)) {
		*life = arena_alloc(&self->arena, sizeof(**life));
		**life = (struct life){ thread, .cpu = -1, .pid = thread->tid };
		intmap_put(&self->by_pid, (uint32_t)thread->tid, *life);
	}
	(*life)->comm = sample->comm;
	return *life;
}

static void identify(struct schedule *self, struct life *life, int32_t pid)
{
	if (unlikely(pid != life->pid && pid > 0)) {
		if (intmap_get(&self->by_pid, (uint32_t)life->pid) == life)
			intmap_remove(&self->by_pid, (uint32_t)life->pid);
		life->pid = pid;
		intmap_put(&self->by_pid, (uint32_t)pid, life);
	}
}

static void inherit_wakeup(struct life *life, const struct unidentified_thread *earlier)
{
	if (earlier && !life->waker) {
		life->waker = earlier->waker;
		life->woken_at = earlier->woken_at;
	}
}

static void catch_up(struct schedule *self, struct life *life)
{
	const struct unidentified_thread *earlier =
		intmap_remove(&self->unidentified, (uint32_t)life->pid);

	if (earlier && earlier->switched_in) {
		inherit_wakeup(life, earlier);
		life_switch_in(&self->lives, life, earlier->switched_in, earlier->cpu);
	}
}

static struct unidentified_thread *unidentified_with(struct schedule *self, int32_t pid)
{
	struct unidentified_thread *earlier = intmap_get(&self->unidentified, (uint32_t)pid);

	if (!earlier) {
		earlier = arena_alloc(&self->arena, sizeof(*earlier));
		intmap_put(&self->unidentified, (uint32_t)pid, earlier);
	}
	return earlier;
}

/*
 * The thread that a payload speaks of, if that is under observation. Per-process recordings name
 * other threads too, whose lives they do not show.
 */
static struct life *observed_life(const struct schedule *self, int32_t pid)
{
	struct life *life = intmap_get(&self->by_pid, (uint32_t)pid);

	return life && life->phase != LIFE_UNSEEN ? life : NULL;
}

static const char *waker_of(const struct schedule *self, const struct schedule_event *event,
			    const struct sample *sample)
{
	bool in_interrupt = event->flags &&
			    tp_field_integer(event->flags, sample->record.raw) & TP_IN_INTERRUPT;

	return in_interrupt || !sample->thread->tid ? self->interrupt : sample->comm;
}

static void note_wakeup(struct schedule *self, const struct schedule_event *event,
			const struct sample *sample, struct life *own, int32_t pid)
{
	struct life *life = observed_life(self, pid);
	const char *waker = waker_of(self, event, sample);

	/* The first event is in the waker's context; later ones may be on the woken CPU. */
	if (!life) {
		struct unidentified_thread *earlier = unidentified_with(self, pid);

		if (!earlier->waker && !earlier->switched_in) {
			earlier->woken_at = sample->record.time;
			earlier->waker = waker;
		}
	} else if (life->phase == LIFE_ON_CPU) {
		life->was_woken_on_cpu = true;
	} else if (life->phase == LIFE_OFF_CPU && !life->woken_at) {
		life->woken_at = sample->record.time;
		life->waker = waker;
		if (own && own == life->new_child && waker != self->interrupt)
			life_release_parent(own);
	}
}

static void note_next(struct schedule *self, const struct record *record, int32_t pid)
{
	struct life *life = observed_life(self, pid);

	if (life) {
		life_switch_in(&self->lives, life, record->time, record->cpu);
	} else if (pid > 0) {
		struct unidentified_thread *earlier = unidentified_with(self, pid);

		earlier->switched_in = record->time;
		earlier->cpu = record->cpu;
	}
}

static void set_uninterruptible(struct departure *departure, enum sleep_kind kind)
{
	departure->state = kind == SLEEP_NOT_FOR_IO ? STATE_ASLEEP : STATE_ON_IO;
	departure->has_kernel_names = kind != SLEEP_UNNAMED;
}

static struct departure departure_of(struct schedule *self, const struct schedule_event *event,
				     const struct sample *sample, uint64_t bits)
{
	struct departure departure = { STATE_WAITING, .has_sample = true };

	if (event_has_stacks(sample->record.event))
		departure.stack = sample->stack;
	if (event->value && bits & event->io_bits && !(bits & event->idle_bits))
		set_uninterruptible(&departure, sleep_kind_of(&self->sleep_kinds,
							      self->lives.output.resolver, sample));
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
	struct departure departure = departure_of(self, event, sample, bits);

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
		struct departure departure = departure_of(self, event, sample, bits);

		own->cpu = record->cpu;
		departure.state = state_or_runnable(departure.state);
		life_report_wait(&self->lives, own, record->time, record->period, departure);
	}
}

static void note_own_context(struct schedule *self, const struct schedule_event *event,
			     const struct sample *sample, struct life *life)
{
	if (event->own_pid)
		identify(self, life, (int32_t)tp_field_integer(event->own_pid, sample->record.raw));
	if (unlikely(self->unidentified.count && life->phase != LIFE_ON_CPU))
		catch_up(self, life);
	life_seen_running(&self->lives, life, sample->record.time,
			  event->role == ROLE_SYSCALL_EXIT ? SIGN_TIGHT : SIGN_LOOSE);
	if (life->phase == LIFE_ON_CPU)
		life->cpu = sample->record.cpu;
}

static void take_sample(struct schedule *self, const struct sample *sample)
{
	struct lives *lives = &self->lives;
	const struct record *record = &sample->record;
	const struct schedule_event *event = &lives->events.events[record->event->index];

	if (event->role == ROLE_NONE ||
	    (event->role == ROLE_OFF_CPU && follows_switches(&lives->events)))
		return;

	struct life *life = life_of(self, sample);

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
	} else if (event->role == ROLE_MIGRATION && life) {
		life_migrated(life);
	} else if (event->role == ROLE_RUNTIME && (life = observed_life(self, other))) {
		uint64_t ran = tp_field_integer(event->value, record->raw);

		life_ran(lives, life, record->time - MIN(ran, record->time), record->time);
	} else if (event->role == ROLE_CPU_SAMPLE && life) {
		note_cpu_sample(lives, life, sample);
	}
}

static void take_switch_record(struct schedule *self, struct life *life,
			       const struct record *record)
{
	struct switch_record change = record_switch(record);
	struct departure departure = life->coming;

	life->coming = (struct departure){ 0 };
	if (!change.is_out) {
		inherit_wakeup(life, intmap_remove(&self->unidentified, (uint32_t)life->pid));
		life_switch_in(&self->lives, life, record->time, record->cpu);
		return;
	}
	if (!departure.has_sample || departure.state == STATE_WAITING)
		departure.state = change.preempted ? STATE_PREEMPTED : STATE_ASLEEP;
	life->cpu = record->cpu;
	life_switch_out(&self->lives, life, record->time, departure);
}

/* A thread that calls exec takes over the tid of its leader, which has just exited. */
static void take_over_leader(struct schedule *self, struct life *leader, uint64_t time)
{
	vec_each(life, &self->by_thread) {
		if (!*life || (*life)->thread->process_index != leader->thread->process_index)
			continue;
		(*life)->is_watched = false;
		if ((*life)->phase == LIFE_ON_CPU)
			life_exit(&self->lives, *life, time);
	}
	leader->phase = LIFE_UNSEEN;
	leader->waits.has_total = false;
}

static bool is_watch_mark(const struct record *record)
{
	return record->type == PERF_RECORD_COMM && record_comm(record).is_watch_mark;
}

/* It tells which threads there are, and nothing of what they did. */
static void take_early_record(struct schedule *self, struct life *life, const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT) {
		life->phase = LIFE_OVER;
	} else if (record->type == PERF_RECORD_FORK || record_comm(record).is_exec) {
		if (life->phase == LIFE_OVER)
			take_over_leader(self, life, record->time);
		life->is_watched = self->lives.inherits;
	}
}

static void take_fork(struct schedule *self, struct life *child, const struct record *record)
{
	struct task_record task = record_task(record);

	life_begin(&self->lives, child, record->time);
	child->parent = task.pid == task.tid ? observed_life(self, task.parent_tid) : NULL;
	if (child->parent)
		child->parent->new_child = child;
}

/* A task may have been outside until it is seen in the cgroup, so its life starts there. */
static bool enters_cgroup(struct schedule *self, struct life *life, const struct record *record)
{
	if (record->type == PERF_RECORD_FORK)
		return observed_life(self, record_task(record).parent_tid);
	if (life->phase == LIFE_UNSEEN && is_switch_type(record->type))
		life_seen_running(&self->lives, life, record->time, SIGN_LOOSE);
	return life->phase != LIFE_UNSEEN;
}

static void take_exec(struct schedule *self, struct life *life, uint64_t time)
{
	if (life->phase == LIFE_OVER)
		take_over_leader(self, life, time);
	life_release_parent(life);
	catch_up(self, life);
	/* Such records come from every CPU, watched or not. */
	if (!self->lives.leaves_out_cpus)
		life_seen_running(&self->lives, life, time, SIGN_LOOSE);
}

static void take_reading(struct lives *lives, struct life *life, const struct record *record)
{
	struct schedstat_reading reading;

	if (!record_schedstat(record, &reading))
		return;
	lives->output.expects_readings = true;
	if (life && record->time)
		life_take_reading(lives, life, &reading);
}

static void take_snapshot(struct lives *lives, struct life *life, const struct sample *side)
{
	struct resolver *resolver = lives->output.resolver;
	struct departure departure = { STATE_ASLEEP };
	struct snapshot_record snapshot;

	/* Without those records, nothing would show that the wait had ended. */
	if (!life || !lives->events.has_switch_records ||
	    !record_snapshot(&side->record, &snapshot))
		return;
	if (snapshot.facts.state == 'D') {
		snapshot_frames frames = snapshot_kernel_frames(resolver, &snapshot);

		set_uninterruptible(&departure, sleep_kind_of_frames(frames.items, frames.count));
		vec_free(&frames);
	}
	if (lives->output.wants_stacks)
		departure.stack = snapshot_stack(resolver, side, &snapshot);
	life_take_snapshot(lives, life, departure);
}

/* A wait that began before this file of a series did. */
static void take_earlier_wait(struct schedule *self, struct life *life, const struct sample *side)
{
	struct lives *lives = &self->lives;
	struct sample sample;

	if (!life || !lives->events.has_switch_records ||
	    !earlier_wait_sample(lives->output.resolver, self->session->header, side, &sample))
		return;

	const struct schedule_event *event = &lives->events.events[sample.record.event->index];
	uint64_t bits = event->value ? tp_field_integer(event->value, sample.record.raw) : 0;

	life_take_snapshot(lives, life, departure_of(self, event, &sample, bits));
}

static void take_record(struct schedule *self, const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct lives *lives = &self->lives;

	if (record->type == PERF_RECORD_LOST) {
		lives->losses++;
		return;
	}

	struct life *life = life_of(self, sample);

	if (record->type == PERF_RECORD_READ) {
		take_reading(lives, life, record);
		take_snapshot(lives, life, sample);
		take_earlier_wait(self, life, sample);
		return;
	}
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		lives->sees_every_wakeup = self->may_see_every_wakeup;
	/* The recorder's own records, of tasks that were there before it, have no time. */
	if (!life || !record->time || record->time == NO_TIME ||
	    !follows_switches(&lives->events) || self->is_injected)
		return;
	if (unlikely(self->is_of_cgroups) && !enters_cgroup(self, life, record))
		return;
	if (!lives->first_time) {
		take_early_record(self, life, record);
	} else if (is_watch_mark(record)) {
		life->is_watched = true;
	} else if (record->type == PERF_RECORD_FORK) {
		take_fork(self, life, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		catch_up(self, life);
		life_exit(lives, life, record->time);
	} else if (record->type == PERF_RECORD_COMM && record_comm(record).is_exec) {
		take_exec(self, life, record->time);
	} else if (record->type != PERF_RECORD_COMM && lives->events.has_switch_records) {
		take_switch_record(self, life, record);
	}
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return is_switch_type(type) || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	       type == PERF_RECORD_COMM || type == PERF_RECORD_LOST || type == PERF_RECORD_READ;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct lives *lives = &container_of(consumer, struct schedule, consumer)->lives;
	enum schedule_role role = lives->events.events[event->index].role;
	bool has_wait_stack =
		(role == ROLE_SWITCH || role == ROLE_OFF_CPU) && event_has_stacks(event);

	sink_each(sink, lives->output.sinks)
		if (sink->wants_stacks &&
		    (has_wait_stack || (role == ROLE_CPU_SAMPLE && sink->sampled)))
			return NEED_STACK;
	return role == ROLE_NONE ? NEED_NOTHING : NEED_RECORD;
}

static bool shows_start(const struct schedule *self, const struct record *record)
{
	return record->time < OFF_CPU_TOTALS_TIME &&
	       (!self->starts_late || record->type == PERF_RECORD_SAMPLE ||
		is_switch_type(record->type) || is_watch_mark(record));
}

static bool has_role(const void *events, const struct event *event)
{
	return ((const struct schedule_event *)events)[event->index].role != ROLE_NONE;
}

/* A pause ends the recording, and what follows it is like another that starts late. */
static void follow_pause(struct schedule *self, const struct record *record)
{
	struct lives *lives = &self->lives;

	if (!pause_follow(&self->pause, self->session->header, record, has_role,
			  lives->events.events))
		return;
	if (self->pause.is_paused && !self->pause.is_total && !self->has_told_of_pause) {
		report_warning(self->session->reporter,
			       "--control turned off an event that waits need, so that time is "
			       "left out; a plain 'enable' turns them all on");
		self->has_told_of_pause = true;
	}
	vec_each(entry, &self->by_thread) {
		struct life *life = *entry;

		if (!life)
			continue;
		if (lives->first_time && !self->is_injected)
			life_outlast_recording(lives, life, record->time);
		thread_waits_free(&life->waits);
		*life = (struct life){ life->thread, life->comm,
				       life->phase == LIFE_OVER ? LIFE_OVER : LIFE_UNSEEN,
				       .pid = life->pid, .cpu = -1 };
	}
	intmap_free(&self->unidentified);
	lives->losses = 0;
	lives->first_time = self->pause.is_paused ? 0 : record->time;
}

static bool tells_of_tasks(const struct record *record)
{
	return record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
	       record->type == PERF_RECORD_COMM;
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct schedule *self = container_of(consumer, struct schedule, consumer);
	struct lives *lives = &self->lives;

	lives->output.resolver = batch->resolver;
	batch_each(sample, batch) {
		const struct record *record = &sample->record;
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		/* Only what this analysis asked for, so that its answer is the same in any company.
		 */
		if (is_sample ? lives->events.events[record->event->index].role == ROLE_NONE
			      : !wants_record(consumer, record->type))
			continue;
		if (record->type == PERF_RECORD_READ)
			follow_pause(self, record);
		if (unlikely(self->pause.is_paused) && record->time && !tells_of_tasks(record))
			continue;
		if (unlikely(!lives->first_time) && !self->pause.is_paused &&
		    shows_start(self, record))
			lives->first_time = record->time;
		if (is_sample)
			take_sample(self, sample);
		else
			take_record(self, sample);
	}
	sink_each(sink, lives->output.sinks)
		if (sink->flush)
			TRY(sink->flush(sink, batch->is_idle));
	return NULL;
}

static struct error *finish(struct consumer *consumer)
{
	struct schedule *self = container_of(consumer, struct schedule, consumer);
	struct lives *lives = &self->lives;

	sink_each(sink, lives->output.sinks) {
		sink->has_only_waits = self->is_injected;
		sink->has_readings = lives->output.expects_readings;
	}
	lives->output.resolver = self->session->resolver;
	vec_each(life, &self->by_thread)
		if (*life && !self->is_injected)
			life_outlast_recording(lives, *life, self->session->quality.last_time);
	return sinks_finish(lives->output.sinks);
}

/* To share it under: with waits split, and whole. */
static const char keys[2];

static void free_schedule(struct consumer *consumer)
{
	struct schedule *self = container_of(consumer, struct schedule, consumer);

	analysis_withdraw(self->session, &keys[self->lives.output.wants_whole_waits]);
	sinks_free(self->lives.output.sinks);
	free(self->lives.events.events);
	wait_stacks_free(&self->lives.output.stacks);
	sleep_kinds_free(&self->sleep_kinds);
	vec_each(life, &self->by_thread)
		if (*life)
			thread_waits_free(&(*life)->waits);
	vec_free(&self->by_thread);
	intmap_free(&self->by_pid);
	intmap_free(&self->unidentified);
	arena_free(&self->arena);
	free(self);
}

static struct consumer *new_schedule(struct session *session, bool wants_whole_waits)
{
	const struct perf_event_attr *attr = &session->header->events.items[0]->attr;
	struct schedule *self = xmalloc(sizeof(*self));

	*self = (struct schedule){
		{ needs, wants_record, .consume = consume, .finish = finish,
		  .free = free_schedule },
		session,
		{ .output = stretch_output_new(session->strings),
		  .leaves_out_cpus = scope_leaves_out_cpus(session->header),
		  .unknown_waker = strpool_add(session->strings, "[unknown]"),
		  .inherits = attr->inherit },
		.interrupt = strpool_add(session->strings, "[interrupt]"),
		.is_of_cgroups = scope_is_of_cgroups(session->header),
		.starts_late = attr->disabled && !attr->enable_on_exec,
	};
	schedule_events_init(&self->lives.events, session->header);
	self->may_see_every_wakeup = self->lives.events.has_wakeups &&
				     !self->lives.leaves_out_cpus &&
				     !scope_leaves_out_tasks(session->header);
	self->lives.output.wants_whole_waits = wants_whole_waits;
	analysis_share(session, &keys[wants_whole_waits], &self->consumer);
	return &self->consumer;
}

struct consumer *schedule_open(struct session *session, struct schedule_sink *sink)
{
	struct consumer *consumer = analysis_join(session, &keys[sink->wants_whole_waits])
					    ?: new_schedule(session, sink->wants_whole_waits);
	struct stretch_output *output =
		&container_of(consumer, struct schedule, consumer)->lives.output;

	sinks_append(&output->sinks, sink);
	output->wants_stacks |= sink->wants_stacks;
	return consumer;
}
