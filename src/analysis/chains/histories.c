#include "analysis/chains/histories.h"

#include "analysis/chains/group_exits.h"
#include "analysis/chains/stretch_lanes.h"
#include "analysis/schedule/state_totals.h"
#include "analysis/shared.h"
#include "model/arguments.h"

/* What is needed of a thread only until its history is whole. */
struct open_history {
	stretch_lanes lanes;
	const struct activity *before; /* what it did ahead of its first stretch; or NULL */
	const struct activity *latest[STATE_COUNT]; /* which the next one often has too */
};

struct history_keeper {
	struct schedule_sink schedule;
	struct consumer *consumer;
	struct history_sink *sinks;
	struct histories histories;
	VEC(struct open_history) open;
	struct running_time running;
	struct state_totals totals;
	const char *unobserved_name, *exiting_name;
	struct hashset activities;
	struct arena arena;
};

static inline bool is_activity(const void *item, const void *key)
{
	const struct activity *a = item, *b = key;

	return a->stack == b->stack && a->waker == b->waker && a->kind == b->kind &&
	       a->state == b->state && a->comm == b->comm && a->arguments == b->arguments &&
	       a->waker_name == b->waker_name && wait_reasons_equal(&a->reason, &b->reason) &&
	       a->start_unobserved == b->start_unobserved && a->end_unobserved == b->end_unobserved;
}

static const struct activity *intern(struct history_keeper *self, const struct activity *key)
{
	uint64_t who = hash_pointer(
		hash_pointer(hash_pointer(key->state, key->comm), key->arguments), key->waker);
	uint64_t hash = who + hash_pointer(hash_pointer(key->kind + key->reason.futex_address +
								(uint32_t)key->reason.awaited_task,
							key->stack),
					   key->reason.object);
	struct activity *activity = hashset_find(&self->activities, hash, is_activity, key);

	if (!activity) {
		activity = arena_copy(&self->arena, key, sizeof(*key));
		activity->index = (uint32_t)self->histories.activities.count;
		vec_push(&self->histories.activities, activity);
		hashset_add(&self->activities, hash, activity);
	}
	return activity;
}

static inline struct thread_history *enter(struct history_keeper *self, const struct thread *thread)
{
	vec_extend(&self->histories.threads, (size_t)thread->index + 1);
	vec_extend(&self->open, (size_t)thread->index + 1);

	struct thread_history *history = &self->histories.threads.items[thread->index];

	if (unlikely(!history->thread)) {
		*history = (struct thread_history){ thread, .start = NO_TIME };
		vec_push(&history->stretches, (struct kept_stretch){ 0 }); /* see close_history() */
	}
	return history;
}

static inline void keep(struct history_keeper *self, struct thread_history *history, uint64_t start,
			const struct activity *activity, int32_t cpu)
{
	lanes_add(&self->open.items[history->thread->index].lanes, &history->stretches,
		  (struct kept_stretch){ start, activity->index, (int16_t)cpu });
}

static const struct activity *unobserved(struct history_keeper *self, const char *comm)
{
	return intern(self, &(struct activity){ ACTIVITY_UNOBSERVED, STATE_UNKNOWN, comm,
						self->unobserved_name });
}

/* A kernel thread that completes I/O was not what the time went to. */
static bool hands_over(const struct stretch *stretch)
{
	return stretch->waker.thread && stretch->waker.thread != stretch->thread &&
	       stretch->state != STATE_UNKNOWN && stretch->reason.cause != CAUSE_DISK &&
	       stretch->reason.cause != CAUSE_PAGE_FAULT;
}

static void add_part(void *keeper, const struct stretch *stretch, struct resolver *resolver)
{
	struct history_keeper *self = keeper;

	/* perf's off-CPU totals have no place in time. */
	if (!stretch->start || stretch->start >= stretch->end ||
	    stretch->end >= OFF_CPU_TOTALS_TIME)
		return;

	const struct activity key = {
		.state = stretch->state,
		.comm = stretch->comm,
		.state_name = stretch->state_name,
		.arguments = thread_arguments_during(stretch->thread, stretch->start, stretch->end),
		.stack = stretch->stack,
		.reason = stretch->reason,
		.waker_name = stretch->waker.name,
		.waker = hands_over(stretch) ? stretch->waker.thread : NULL,
		.start_unobserved = stretch->start_unobserved,
		.end_unobserved = stretch->end_unobserved,
	};

	if (key.waker)
		enter(self, key.waker);

	struct thread_history *history = enter(self, stretch->thread);
	const struct activity **latest =
		&self->open.items[stretch->thread->index].latest[key.state];

	if (!*latest || !is_activity(*latest, &key))
		*latest = intern(self, &key);
	state_totals_add(&self->totals, stretch);
	keep(self, history, stretch->start, *latest, stretch->cpu);
	history->start = MIN(history->start, stretch->start);
	history->end = MAX(history->end, stretch->end);
}

static void add_stretch(struct schedule_sink *sink, const struct stretch *stretch,
			struct resolver *resolver)
{
	struct history_keeper *self = container_of(sink, struct history_keeper, schedule);

	if (stretch->state == STATE_RUNNING)
		running_time_add_stretch(&self->running, stretch, resolver);
	else
		add_part(self, stretch, resolver);
	/* A gap may follow. If none does, this has no length and is dropped. */
	if (unlikely(stretch->end_unobserved) && stretch->end < OFF_CPU_TOTALS_TIME)
		keep(self, enter(self, stretch->thread), stretch->end,
		     unobserved(self, stretch->comm), -1);
}

static void add_sample(struct schedule_sink *sink, const struct sample *sample)
{
	running_time_add_sample(&container_of(sink, struct history_keeper, schedule)->running,
				sample);
}

static void add_change(struct schedule_sink *sink, const struct life_change *change)
{
	struct history_keeper *self = container_of(sink, struct history_keeper, schedule);

	if (change->creator)
		enter(self, change->creator);

	struct thread_history *history = enter(self, change->thread);

	if (change->kind == LIFE_EXECUTED) {
		history->first_exec = history->first_exec ?: change->time;
	} else if (change->kind == LIFE_FORKED) {
		history->was_forked = true;
		self->open.items[change->thread->index].before = intern(
			self, &(struct activity){ ACTIVITY_UNBORN, STATE_UNKNOWN, change->comm,
						  self->unobserved_name, .waker_name = change->comm,
						  .waker = change->creator });
	} else if (change->time < OFF_CPU_TOTALS_TIME) {
		const struct activity exited = { ACTIVITY_EXITED,
						 STATE_UNKNOWN,
						 change->comm,
						 self->exiting_name,
						 thread_arguments(change->thread, change->time),
						 .reason = { CAUSE_CHILD } };

		keep(self, history, change->time, intern(self, &exited), -1);
		history->exit_time = change->time;
	}
}

/* Of those that start together, one that was observed is the one that has a length. */
static void drop_empty(const struct histories *histories, kept_stretches *stretches)
{
	size_t count = 1;

	for (size_t i = 1; i < stretches->count; i++) {
		struct kept_stretch next = stretches->items[i],
				    *last = &stretches->items[count - 1];

		if (next.start != last->start)
			stretches->items[count++] = next;
		else if (activity_of(histories, last)->kind != ACTIVITY_OBSERVED)
			*last = next;
	}
	stretches->count = count;
}

static void close_history(struct history_keeper *self, struct thread_history *history)
{
	struct open_history *open = &self->open.items[history->thread->index];
	struct histories *histories = &self->histories;
	kept_stretches *stretches = &history->stretches;
	const struct activity *unseen = unobserved(self, history->thread->last_comm);

	stretches->items[0] = (struct kept_stretch){ 0, (open->before ?: unseen)->index, -1 };
	lanes_finish(&open->lanes, stretches);
	drop_empty(histories, stretches);
	if (activity_of(histories, &vec_last(stretches))->kind == ACTIVITY_OBSERVED)
		vec_push(stretches, (struct kept_stretch){ history->end, unseen->index, -1 });
	vec_push(stretches, (struct kept_stretch){ NO_TIME, unseen->index, -1 });
	histories->start = MIN(histories->start, history->start);
	histories->end = MAX(histories->end, history->end);
}

/* What a thread wakes as it is killed is its killer's doing. */
static void pass_over_killed_wakers(struct history_keeper *self, struct thread_history *history)
{
	for (struct kept_stretch *stretch = history->stretches.items;
	     stretch && stretch->start != NO_TIME; stretch++) {
		const struct activity *activity = activity_of(&self->histories, stretch);
		const struct thread_history *killer =
			activity->waker ? history_of(&self->histories, activity->waker)->killer
					: NULL;

		if (killer && killer != history && stretch[1].start > killer->exit_time) {
			struct activity passed = *activity;

			passed.waker = killer->thread;
			passed.waker_name = killer->thread->last_comm;
			stretch->activity = intern(self, &passed)->index;
		}
	}
}

static struct error *finish(struct schedule_sink *sink)
{
	struct history_keeper *self = container_of(sink, struct history_keeper, schedule);
	struct session *session = self->histories.session;

	running_time_finish(&self->running, session->resolver);
	vec_each(history, &self->histories.threads)
		if (history->thread)
			close_history(self, history);
	if (group_exits_find(&self->histories))
		vec_each(history, &self->histories.threads)
			pass_over_killed_wakers(self, history);
	if (!sink->has_only_waits)
		state_totals_tell_doubts(&self->totals, session, sink, &self->running);
	sink_each(reader, self->sinks)
		reader->finish(reader, &self->histories, schedule_lacks_running(session, sink));
	return NULL;
}

static const char key;

static void free_keeper(struct schedule_sink *sink)
{
	struct history_keeper *self = container_of(sink, struct history_keeper, schedule);

	analysis_withdraw(self->histories.session, &key);
	sinks_free(self->sinks);
	vec_each(open, &self->open) {
		vec_each(lane, &open->lanes)
			vec_free(lane);
		vec_free(&open->lanes);
	}
	vec_each(history, &self->histories.threads)
		vec_free(&history->stretches);
	vec_free(&self->open);
	vec_free(&self->histories.threads);
	vec_free(&self->histories.activities);
	running_time_free(&self->running);
	hashset_free(&self->activities);
	arena_free(&self->arena);
	free(self);
}

static struct history_keeper *new_keeper(struct session *session)
{
	struct history_keeper *self = xmalloc(sizeof(*self));

	*self = (struct history_keeper){
		{ .wants_stacks = true,
		  .wants_reasons = true,
		  .add = add_stretch,
		  .sampled = add_sample,
		  .changed = add_change,
		  .finish = finish,
		  .free = free_keeper },
		.histories = { session, .start = NO_TIME },
		.unobserved_name = strpool_add(session->strings, "unknown"),
		.exiting_name = strpool_add(session->strings, "exiting"),
	};
	running_time_init(&self->running, session, true, add_part, self);
	self->consumer = schedule_open(session, &self->schedule);
	intmap_put(&session->analyses, (uintptr_t)&key, self);
	return self;
}

struct consumer *histories_open(struct session *session, struct history_sink *sink)
{
	struct history_keeper *self = intmap_get(&session->analyses, (uintptr_t)&key);

	if (self)
		self->consumer->other_holders++;
	else
		self = new_keeper(session);
	sinks_append(&self->sinks, sink);
	return self->consumer;
}

void histories_serve_latecomer(struct session *session)
{
	struct history_keeper *self = intmap_get(&session->analyses, (uintptr_t)&key);

	sink_each(reader, self->sinks)
		if (!reader->next)
			reader->finish(reader, &self->histories,
				       schedule_lacks_running(session, &self->schedule));
}

size_t history_find(const struct thread_history *history, uint64_t time, size_t hint)
{
	const struct kept_stretch *items = history->stretches.items;
	size_t last = history->stretches.count - 1, low = hint, high = hint;

	for (size_t step = 1; items[low].start > time; step *= 2) {
		high = low;
		low -= MIN(step, low);
	}
	for (size_t step = 1; high < last && items[high].start <= time; step *= 2) {
		low = high;
		high = MIN(high + step, last);
	}
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(items[middle].start <= time ? &low : &high) = middle;
	}
	return low;
}
