#include "analysis/hangs/hang.h"

#include "analysis/causes/lock_names.h"
#include "base/text.h"

#define SHORTEST_HANG (100 * NS_PER_MS)
/* What is no deadlock counts if it is this long, or half of the recording. */
#define LONG_HANG (3000 * NS_PER_MS)
#define LONGEST_DEATH (250 * NS_PER_MS)
/* A thread is at work once it has run this much more than its allowance. */
#define LONGEST_TICK (2 * NS_PER_MS)
/* A dying thread may sleep a little, which must not hide the wait that it was killed in. */
#define LONGEST_DYING_SLEEP (10 * NS_PER_MS)

enum {
	PAUSE_PER_TICK = 20, /* that allowance: a share of the time between its runs */
	LOCKING_FRAMES = 8,  /* how far out from the call the function that locks may be */
};

struct followed_thread {
	struct blocked_thread wait; /* its latest of any length */
	bool is_wait_doubted;	    /* records were lost during it */
	uint64_t last_run, excess_run;
	uint64_t read_at, ended_at; /* the times of its latest lock records */
	const char *lock_name;
	const struct stack *last_stack;
	struct blocked_thread *blocked;
};

struct hang_finder {
	struct consumer consumer;
	struct schedule_sink sink;
	struct consumer *schedule;
	struct session *session;
	VEC(struct followed_thread) threads; /* by index */
	struct intmap by_tid;		     /* the latest `struct thread` to have each */
	uint64_t start, last_progress;
	struct lock_names lock_names;
	struct hang hang;
};

static struct followed_thread *follow(struct hang_finder *self, const struct thread *thread)
{
	vec_extend(&self->threads, (size_t)thread->index + 1);

	struct followed_thread *followed = &self->threads.items[thread->index];

	if (unlikely(!followed->wait.thread)) {
		followed->wait.thread = thread;
		intmap_put(&self->by_tid, (uint32_t)thread->tid, (void *)thread);
	}
	return followed;
}

static void note_progress(struct hang_finder *self, uint64_t time)
{
	self->last_progress = MAX(self->last_progress, time);
}

static void add_run(struct hang_finder *self, struct followed_thread *thread,
		    const struct stretch *run)
{
	uint64_t allowance = (run->start - thread->last_run) / PAUSE_PER_TICK;

	thread->excess_run -= MIN(allowance, thread->excess_run);
	thread->excess_run += run->length;
	thread->last_run = run->end;
	if (thread->excess_run > LONGEST_TICK) {
		thread->excess_run = LONGEST_TICK;
		note_progress(self, run->end);
	}
}

/* A thread that is kept from its CPU is not pausing. */
static void add_wait_for_cpu(struct hang_finder *self, struct followed_thread *thread,
			     const struct stretch *wait)
{
	if (wait->start == thread->last_run)
		thread->last_run = wait->end;
	if (wait->end_unobserved && wait->length >= SHORTEST_HANG)
		note_progress(self, wait->end);
}

static void add_stretch(struct schedule_sink *sink, const struct stretch *stretch,
			struct resolver *resolver)
{
	struct hang_finder *self = container_of(sink, struct hang_finder, sink);
	struct followed_thread *thread = follow(self, stretch->thread);
	struct blocked_thread *wait = &thread->wait;
	const struct wait_reason *reason = &stretch->reason;

	self->start = MIN(self->start, stretch->start);
	if (stretch->state == STATE_RUNNING) {
		add_run(self, thread, stretch);
		return;
	}
	if (state_waits_for_cpu(stretch->state)) {
		add_wait_for_cpu(self, thread, stretch);
		return;
	}
	if (stretch->state == STATE_UNKNOWN ||
	    (!stretch->end_unobserved && reason->cause != CAUSE_TIMER &&
	     reason->ending != ENDING_TIMED_OUT))
		note_progress(self, stretch->end);
	if (stretch->start == wait->end) { /* a later part of the same sleep */
		wait->end = stretch->end;
	} else if (stretch->start > wait->end && stretch->length > LONGEST_DYING_SLEEP) {
		wait->comm = stretch->comm;
		wait->stack = stretch->stack;
		wait->reason = *reason;
		wait->start = stretch->start;
		wait->end = stretch->end;
		wait->start_unobserved = stretch->start_unobserved;
		thread->is_wait_doubted = stretch->state == STATE_UNKNOWN;
	}
}

static void add_sample(struct schedule_sink *sink, const struct sample *sample)
{
	if (sample->stack)
		follow(container_of(sink, struct hang_finder, sink), sample->thread)->last_stack =
			sample->stack;
}

static void add_change(struct schedule_sink *sink, const struct life_change *change)
{
	note_progress(container_of(sink, struct hang_finder, sink), change->time);
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_READ;
}

static struct error *take_lock_records(struct consumer *consumer, const struct batch *batch,
				       struct outbuf *out)
{
	struct hang_finder *self = container_of(consumer, struct hang_finder, consumer);
	struct awaited awaited;

	batch_each(sample, batch) {
		if (!sample->thread || !record_lock(&sample->record, &awaited))
			continue;

		struct followed_thread *thread = follow(self, sample->thread);

		if (awaited.kind == AWAITED_NOTHING) {
			thread->ended_at = sample->record.time;
			continue;
		}
		thread->wait.awaited = awaited;
		thread->lock_name = awaited.kind == AWAITED_THREAD
					    ? NULL
					    : lock_name(&self->lock_names,
							lock_place_of(&self->lock_names, sample,
								      awaited.address, true),
							FUTEX_KIND_MUTEX);
		thread->read_at = sample->record.time;
		thread->ended_at = NO_TIME;
	}
	return NULL;
}

struct hang_finder *hang_finder_open(struct session *session,
				     struct consumer *consumers[HANG_CONSUMERS])
{
	struct hang_finder *self = xmalloc(sizeof(*self));

	*self = (struct hang_finder){
		{ needs_no_samples, wants_record, .consume = take_lock_records },
		{ .wants_stacks = true,
		  .wants_reasons = true,
		  .add = add_stretch,
		  .sampled = add_sample,
		  .leaving = add_sample,
		  .changed = add_change },
		.session = session,
		.start = NO_TIME,
		.lock_names = { session->strings },
	};
	consumers[0] = self->schedule = schedule_open(session, &self->sink);
	consumers[1] = &self->consumer;
	return self;
}

/* A condition's wait ends by taking its mutex again, with no time limit. */
static bool is_locking_mutex(const struct blocked_thread *wait)
{
	const struct stack *stack = wait->stack;
	size_t seen = 0;

	for (size_t i = 0; stack && i < stack->depth && seen < LOCKING_FRAMES; i++) {
		const char *name = stack->frames[i]->function;

		seen += stack->frames[i]->level == '.' && !stack->frames[i]->is_inlined;
		name = name ? name + strspn(name, "_GI") : "";
		if (starts_with(name, "pthread_mutex_"))
			return true;
		if (starts_with(name, "pthread_cond_") && strstr(name, "wait"))
			return !(wait->awaited.flags & AWAITED_WITH_TIME_LIMIT);
	}
	return false;
}

/* A record with no time was carried over from an earlier file of a series. */
static bool is_reading_valid(const struct followed_thread *thread)
{
	const struct blocked_thread *wait = &thread->wait;

	return (thread->read_at >= wait->start || wait->start_unobserved) &&
	       thread->read_at <= wait->end && thread->ended_at >= wait->end &&
	       (wait->awaited.kind != AWAITED_PLAIN_MUTEX || is_locking_mutex(wait));
}

static bool died_in_wait(const struct blocked_thread *wait)
{
	uint64_t exit_time = wait->thread->exit_time;

	return exit_time != NO_TIME && exit_time - wait->end < LONGEST_DEATH &&
	       wait->reason.ending != ENDING_RETURNED && wait->reason.ending != ENDING_TIMED_OUT;
}

/* Without the kernel's frames, the reason may have had little to go by. */
static void adopt_reading(struct blocked_thread *wait, const char *name)
{
	bool joins = wait->awaited.kind == AWAITED_THREAD;

	wait->reason.cause = joins ? CAUSE_CHILD : CAUSE_LOCK;
	wait->reason.futex_kind = joins ? FUTEX_KIND_JOIN : FUTEX_KIND_MUTEX;
	wait->reason.object = wait->reason.object ?: name;
}

static void gather_last_waits(struct hang_finder *self)
{
	struct hang *hang = &self->hang;

	vec_reserve(&hang->blocked, self->threads.count); /* so that they never move */
	vec_each(thread, &self->threads) {
		struct blocked_thread *wait = &thread->wait;

		if (!wait->end)
			continue;
		if (!is_reading_valid(thread))
			wait->awaited = (struct awaited){ 0 };
		if (wait->awaited.kind)
			adopt_reading(wait, thread->lock_name);
		wait->was_killed = died_in_wait(wait);
		if ((!wait->was_killed && wait->end < self->session->quality.last_time) ||
		    (thread->is_wait_doubted && !wait->awaited.kind))
			continue;
		vec_push(&hang->blocked, *wait);
		thread->blocked = &vec_last(&hang->blocked);
	}
}

/* One that blocked only after it was read as the holder may have let go first. */
static void link_holders(struct hang_finder *self)
{
	vec_each(wait, &self->hang.blocked) {
		uint64_t read_at = follow(self, wait->thread)->read_at;

		wait->holder = wait->awaited.holder
				       ? intmap_get(&self->by_tid, wait->awaited.holder)
				       : NULL;
		if (!wait->holder ||
		    wait->awaited.flags & (AWAITED_HOLDER_IS_GONE | AWAITED_HOLDER_IS_OUTSIDE))
			continue;

		struct blocked_thread *other = follow(self, wait->holder)->blocked;

		wait->holder_stack = follow(self, wait->holder)->last_stack;
		if (other && read_at <= other->end &&
		    (other->start <= read_at || other->start_unobserved ||
		     wait->awaited.kind == AWAITED_THREAD))
			wait->blocker = other;
	}
}

static struct blocked_thread *endless_blocker(const struct blocked_thread *wait)
{
	return wait->awaited.flags & AWAITED_WITH_TIME_LIMIT ? NULL : wait->blocker;
}

/*
 * Some programs have another thread unlock a mutex. So a thread that is alone in its deadlock must
 * have waited a while and, if it then exited, be seen to have been stopped by a signal.
 */
static bool may_be_deadlocked_alone(const struct blocked_thread *wait)
{
	return wait->end - wait->start >= SHORTEST_HANG &&
	       (!wait->was_killed || wait->reason.ending == ENDING_INTERRUPTED);
}

static bool is_abandoned(const struct blocked_thread *wait)
{
	return wait->awaited.kind == AWAITED_PLAIN_MUTEX &&
	       wait->awaited.flags & (AWAITED_HOLDER_IS_GONE | AWAITED_HOLDER_IS_OUTSIDE) &&
	       !(wait->awaited.flags & AWAITED_WITH_TIME_LIMIT) && may_be_deadlocked_alone(wait);
}

static void add_deadlock(struct hang *hang, struct blocked_thread *member)
{
	const struct blocked_thread *first = member;

	for (; member && !member->deadlock; member = member->blocker) {
		member->deadlock = (unsigned)hang->deadlocks.count + 1;
		first = MIN(first, member);
	}
	vec_push(&hang->deadlocks, first);
}

/* Of the threads that wait for one abandoned mutex, the others are behind the first. */
static bool is_mutex_told(const struct hang *hang, const struct blocked_thread *wait)
{
	vec_each(first, &hang->deadlocks)
		if ((*first)->awaited.address == wait->awaited.address &&
		    (*first)->thread->process_index == wait->thread->process_index)
			return true;
	return false;
}

/* Each walk stops where an earlier one has been, so all of them take one step for each thread. */
static void find_deadlocks(struct hang *hang)
{
	struct blocked_thread *all = hang->blocked.items;
	autofree const struct blocked_thread **walks = xcalloc(hang->blocked.count, sizeof(void *));

	vec_each(start, &hang->blocked) {
		struct blocked_thread *last = start;

		if (walks[start - all])
			continue;
		while (!walks[last - all]) {
			walks[last - all] = start;
			last = endless_blocker(last) ?: last;
		}
		if (walks[last - all] == start && is_abandoned(last) && is_mutex_told(hang, last))
			last->is_behind_deadlock = true;
		else if (walks[last - all] == start &&
			 (is_abandoned(last) ||
			  (endless_blocker(last) &&
			   (last->blocker != last || may_be_deadlocked_alone(last)))))
			add_deadlock(hang, last);
		if (!last->deadlock && !last->is_behind_deadlock)
			continue;
		for (struct blocked_thread *wait = start;
		     !wait->deadlock && !wait->is_behind_deadlock; wait = wait->blocker)
			wait->is_behind_deadlock = true;
	}
}

/* Threads that merely exited after a wait, or have just begun one, say nothing of a hang. */
static void choose_those_to_show(struct hang_finder *self)
{
	struct hang *hang = &self->hang;
	uint64_t least_length =
		MIN(hang->length / 2, hang->deadlocks.count ? SHORTEST_HANG : UINT64_MAX);
	scoped(intmap_free) struct intmap killed_processes = { 0 };

	vec_each(wait, &hang->blocked)
		if (wait->deadlock && wait->was_killed)
			intmap_put(&killed_processes, wait->thread->process_index, wait);
	vec_each(wait, &hang->blocked) {
		const struct blocked_thread *victim =
			intmap_get(&killed_processes, wait->thread->process_index);

		wait->is_shown = wait->deadlock || wait->is_behind_deadlock ||
				 (wait->end - wait->start >= least_length &&
				  (!wait->was_killed ||
				   (victim && wait->end + LONGEST_DEATH > victim->end)));
	}
}

static void time_deadlock(struct hang *hang)
{
	hang->length = UINT64_MAX;
	vec_each(wait, &hang->blocked) {
		if (wait->deadlock == 1 && wait->end - wait->start < hang->length) {
			hang->length = wait->end - wait->start;
			hang->start_unobserved = wait->start_unobserved;
		}
	}
}

static bool is_long(const struct hang_finder *self, uint64_t length)
{
	uint64_t elapsed = self->session->quality.last_time - self->start;

	return length >= SHORTEST_HANG && length >= MIN(LONG_HANG, elapsed / 2);
}

static void look_for_stillness(struct hang_finder *self)
{
	struct hang *hang = &self->hang;
	uint64_t end = self->session->quality.last_time;
	uint64_t length = end - MIN(MAX(self->last_progress, self->start), end);

	if (!is_long(self, length))
		return;
	hang->length = length;
	hang->start_unobserved = self->last_progress <= self->start;
	choose_those_to_show(self);
	vec_each(wait, &hang->blocked)
		if (wait->is_shown)
			hang->verdict = HANG_STILL;
}

static void look_for_held_mutexes(struct hang_finder *self)
{
	struct hang *hang = &self->hang;

	hang->length = 0;
	vec_each(wait, &hang->blocked) {
		if (!wait->awaited.holder || wait->awaited.kind == AWAITED_THREAD ||
		    wait->was_killed || !is_long(self, wait->end - wait->start))
			continue;
		hang->verdict = HANG_HELD;
		wait->is_shown = true;
		if (wait->blocker)
			wait->blocker->is_shown = true;
		if (wait->end - wait->start > hang->length) {
			hang->length = wait->end - wait->start;
			hang->start_unobserved = wait->start_unobserved;
		}
	}
}

const struct hang *hang_find(struct hang_finder *self)
{
	struct hang *hang = &self->hang;

	gather_last_waits(self);
	link_holders(self);
	find_deadlocks(hang);
	if (hang->deadlocks.count) {
		hang->verdict = HANG_DEADLOCK;
		time_deadlock(hang);
		choose_those_to_show(self);
	}
	if (!hang->verdict)
		look_for_stillness(self);
	if (!hang->verdict)
		look_for_held_mutexes(self);
	vec_each(thread, &self->threads)
		hang->other_threads += thread->wait.thread &&
				       thread->wait.thread->exit_time == NO_TIME &&
				       !(thread->blocked && thread->blocked->is_shown);
	return hang;
}

void hang_finder_free(struct hang_finder *self)
{
	if (!self)
		return;
	consumer_free(self->schedule);
	lock_names_free(&self->lock_names);
	vec_free(&self->threads);
	intmap_free(&self->by_tid);
	vec_free(&self->hang.blocked);
	vec_free(&self->hang.deadlocks);
	free(self);
}
