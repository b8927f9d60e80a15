/* What each record other than a sample says has happened to which thread. */
#include "analysis/schedule/schedule_state.h"
#include "model/earlier_wait.h"
#include "model/snapshot_stack.h"

static void take_switch_record(struct schedule *self, struct life *life,
			       const struct record *record)
{
	struct switch_record change = record_switch(record);
	struct departure departure = life->coming;

	life->coming = (struct departure){ 0 };
	if (!change.is_out) {
		life_inherit_wakeup(life, intmap_remove(&self->unidentified, (uint32_t)life->pid));
		life_switch_in(&self->lives, life, record->time, record->cpu);
		return;
	}
	if (!departure.has_sample || departure.state == STATE_WAITING)
		departure.state = change.preempted ? STATE_PREEMPTED : STATE_ASLEEP;
	life->cpu = record->cpu;
	life_switch_out(&self->lives, life, record->time, departure);
}

static void note_exit(struct lives *lives, const struct life *life, int32_t parent_pid,
		      uint64_t time)
{
	exit_wakers_add_exit(&lives->output.exits,
			     &(struct last_moments){ life->thread, life->comm, parent_pid, time,
						     life->awake_since, life->ran });
}

/* A thread that calls exec takes over the tid of its leader, which has just exited. */
static void take_over_leader(struct schedule *self, struct life *leader, uint64_t time)
{
	exit_wakers_revive(&self->lives.output.exits, leader->thread);
	vec_each(life, &self->by_thread) {
		if (!*life || (*life)->thread->process_index != leader->thread->process_index)
			continue;
		(*life)->is_watched = false;
		if ((*life)->phase == LIFE_ON_CPU) {
			life_exit(&self->lives, *life, time);
			note_exit(&self->lives, *life, 0, time);
		}
	}
	leader->phase = LIFE_UNSEEN;
	leader->waits.has_total = false;
}

/* It tells which threads there are, and nothing of what they did. */
static void take_early_record(struct schedule *self, struct life *life, const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT) {
		life->phase = LIFE_OVER;
		note_exit(&self->lives, life, 0, record->time);
	} else if (record->type == PERF_RECORD_FORK || record_comm(record).is_exec) {
		if (life->phase == LIFE_OVER)
			take_over_leader(self, life, record->time);
		life->is_watched = self->lives.inherits;
	}
}

/* NULL if it is not under observation. */
static struct life *creator_of(const struct schedule *self, const struct record *fork)
{
	struct life *life = intmap_get(&self->by_tid, (uint32_t)record_task(fork).parent_tid);

	return life && life->phase != LIFE_UNSEEN ? life : NULL;
}

static void take_fork(struct schedule *self, struct life *child, const struct record *record)
{
	struct task_record task = record_task(record);
	struct life *creator = creator_of(self, record);

	exit_wakers_add_fork(&self->lives.output.exits, child->thread,
			     creator ? creator->thread : NULL);
	life_begin(&self->lives, child, record->time);
	life_tell_change(&self->lives, child,
			 (struct life_change){ LIFE_FORKED,
					       .creator = creator ? creator->thread : NULL,
					       .time = record->time });
	child->parent = task.pid == task.tid ? creator : NULL;
	if (child->parent) {
		child->parent->new_child = child;
		child->parent->spawned = child->thread;
	}
}

/* A task may have been outside until it is seen in the cgroup, so its life starts there. */
static bool enters_cgroup(struct schedule *self, struct life *life, const struct record *record)
{
	if (record->type == PERF_RECORD_FORK)
		return creator_of(self, record);
	if (life->phase == LIFE_UNSEEN && is_switch_type(record->type))
		life_seen_running(&self->lives, life, record->time, SIGN_LOOSE);
	return life->phase != LIFE_UNSEEN;
}

static void take_exec(struct schedule *self, struct life *life, uint64_t time)
{
	if (life->phase == LIFE_OVER)
		take_over_leader(self, life, time);
	life_release_parent(life);
	exit_wakers_add_exec(&self->lives.output.exits, life->thread, life->comm, time);
	life_tell_change(&self->lives, life, (struct life_change){ LIFE_EXECUTED, .time = time });
	schedule_catch_up(self, life);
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

		departure_set_uninterruptible(&departure,
					      sleep_kind_of_frames(frames.items, frames.count));
		vec_free(&frames);
	}
	if (lives->output.wants_stacks || lives->reasons)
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

	life_take_snapshot(lives, life, schedule_departure(self, event, &sample, bits));
}

void schedule_take_record(struct schedule *self, const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct lives *lives = &self->lives;

	if (record->type == PERF_RECORD_LOST) {
		lives->losses++;
		schedule_tell_notice(self, NULL, sample, NULL);
		return;
	}

	struct life *life = life_of(self, sample);

	if (record->type == PERF_RECORD_READ) {
		take_reading(lives, life, record);
		take_snapshot(lives, life, sample);
		take_earlier_wait(self, life, sample);
		return;
	}
	if (record->type == PERF_RECORD_FORK && life)
		life->stay.parent_tid = record_task(record).parent_tid;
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
		schedule_catch_up(self, life);
		if (!lives->outlast_exits)
			life_exit(lives, life, record->time);
		note_exit(lives, life, record_task(record).parent_pid, record->time);
	} else if (record->type == PERF_RECORD_COMM && record_comm(record).is_exec) {
		take_exec(self, life, record->time);
	} else if (record->type != PERF_RECORD_COMM && lives->events.has_switch_records) {
		take_switch_record(self, life, record);
	}
}
