/* The schedule analysis as a consumer: what it asks for, and where it starts, pauses and ends. */
#include "analysis/recording_scope.h"
#include "analysis/schedule/schedule_state.h"
#include "analysis/shared.h"

static bool tells_of_schedule(uint32_t type)
{
	return is_switch_type(type) || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	       type == PERF_RECORD_COMM || type == PERF_RECORD_LOST || type == PERF_RECORD_READ;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	struct wait_reasons *reasons =
		container_of(consumer, struct schedule, consumer)->lives.reasons;

	return tells_of_schedule(type) || (reasons && wait_reasons_wants_record(reasons, type));
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct lives *lives = &container_of(consumer, struct schedule, consumer)->lives;
	enum schedule_role role = lives->events.events[event->index].role;
	bool has_wait_stack =
		(role == ROLE_SWITCH || role == ROLE_OFF_CPU) && event_has_stacks(event);

	if ((role == ROLE_WAKEUP || role == ROLE_COUNTED_WAIT) && event_has_stacks(event) &&
	    (lives->reasons || lives->output.wants_waker_stacks))
		return NEED_STACK;
	if (lives->reasons && has_wait_stack)
		return NEED_STACK;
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
		*life = (struct life){ life->thread,
				       life->comm,
				       life->phase == LIFE_OVER ? LIFE_OVER : LIFE_UNSEEN,
				       .pid = life->pid,
				       .cpu = -1,
				       .return_cpu = -1,
				       .stay = { .parent_tid = life->stay.parent_tid,
						 .details.next.pid = -1 } };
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

static void settle_sleep(struct schedule *self, const struct thread *thread)
{
	if (thread && thread->index < self->by_thread.count && self->by_thread.items[thread->index])
		life_settle_sleep(&self->lives, self->by_thread.items[thread->index]);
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

		if (lives->reasons && wait_reasons_follow(lives->reasons, batch, sample))
			settle_sleep(self, sample->thread);
		/* Only what this analysis asked for, so that its answer is the same in any company.
		 */
		if (is_sample ? lives->events.events[record->event->index].role == ROLE_NONE
			      : !tells_of_schedule(record->type))
			continue;
		if (record->type == PERF_RECORD_READ)
			follow_pause(self, record);
		if (unlikely(self->pause.is_paused) && record->time && !tells_of_tasks(record))
			continue;
		if (unlikely(!lives->first_time) && !self->pause.is_paused &&
		    shows_start(self, record))
			lives->first_time = record->time;
		if (is_sample)
			schedule_take_sample(self, sample);
		else
			schedule_take_record(self, sample);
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
		sink->is_alone = !lives->output.sinks->next;
		sink->has_readings = lives->output.expects_readings;
	}
	lives->output.resolver = self->session->resolver;
	vec_each(life, &self->by_thread)
		if (*life && !self->is_injected)
			life_outlast_recording(lives, *life, self->session->quality.last_time);
	return sinks_finish(lives->output.sinks);
}

/* To share it under: by whether waits are whole, and whether lives are the scheduler's. */
static const char keys[2][2];

static const void *key_of(const struct lives *lives)
{
	return &keys[lives->output.wants_whole_waits][lives->are_scheduled];
}

static void free_schedule(struct consumer *consumer)
{
	struct schedule *self = container_of(consumer, struct schedule, consumer);

	analysis_withdraw(self->session, key_of(&self->lives));
	sinks_free(self->lives.output.sinks);
	free(self->lives.events.events);
	wait_reasons_free(self->lives.reasons);
	wait_stacks_free(&self->lives.output.stacks);
	waker_stacks_free(&self->lives.output.waker_stacks);
	sleep_kinds_free(&self->sleep_kinds);
	vec_each(life, &self->by_thread)
		if (*life)
			thread_waits_free(&(*life)->waits);
	vec_free(&self->by_thread);
	intmap_free(&self->by_pid);
	intmap_free(&self->by_tid);
	exit_wakers_free(&self->lives.output.exits);
	intmap_free(&self->unidentified);
	arena_free(&self->arena);
	free(self);
}

static struct consumer *new_schedule(struct session *session, const struct schedule_sink *sink)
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
	self->lives.output.exits.has_wakeups = self->lives.events.has_wakeups;
	self->lives.output.wants_whole_waits = sink->wants_whole_waits;
	self->lives.are_scheduled = sink->wants_scheduled_lives;
	/* A switch record does not say whose it is once the task is nearly gone. */
	self->lives.outlast_exits =
		sink->wants_scheduled_lives && self->lives.events.has_last_switches &&
		!self->lives.events.has_switch_records && !scope_leaves_out_tasks(session->header);
	analysis_share(session, key_of(&self->lives), &self->consumer);
	return &self->consumer;
}

struct consumer *schedule_open(struct session *session, struct schedule_sink *sink)
{
	struct consumer *consumer =
		analysis_join(session, &keys[sink->wants_whole_waits][sink->wants_scheduled_lives])
			?: new_schedule(session, sink);
	struct lives *lives = &container_of(consumer, struct schedule, consumer)->lives;
	struct stretch_output *output = &lives->output;

	sinks_append(&output->sinks, sink);
	lives->tells_switches |= sink->switched != NULL;
	lives->tells_notices |= sink->noticed != NULL;
	lives->tells_wakeups |= sink->wants_wakeup_notices;
	lives->tells_names |= sink->wants_names;
	output->wants_runs |= !sink->ignores_runs;
	output->wants_stacks |= sink->wants_stacks;
	output->wants_waker_stacks |= sink->wants_waker_stacks;
	output->wants_reasons |= sink->wants_reasons;
	if (sink->wants_reasons && !lives->reasons)
		lives->reasons = wait_reasons_new(session);
	return consumer;
}
