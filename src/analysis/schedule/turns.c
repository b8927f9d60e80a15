#include "analysis/schedule/turns.h"

#include "analysis/recording_scope.h"
#include "analysis/schedule/state_totals.h"

enum {
	MOST_QUEUED = 1 << 17
};

struct queued_entry {
	bool is_notice;
	uint64_t next_unsplit; /* the number of its thread's next such turn */
	union {
		struct turn turn;
		struct schedule_notice notice;
	};
};

struct thread_turns {
	struct turn_wait wait; /* of the turn to come */
	char state;
	uint64_t last_end;
	uint64_t given_up_until; /* the end of the last turn that left the queue unsplit */
	uint64_t first_unsplit,
		last_unsplit; /* entries' numbers; the first is 0 if there are none */
};

struct idle_turns {
	uint64_t since, left; /* 0 if not seen */
};

struct turns {
	struct schedule_sink schedule;
	struct turn_sink *sink;
	struct session *session;
	VEC(struct thread_turns) threads;
	VEC(struct idle_turns) cpus;
	/* A ring. Entries are numbered from 1. */
	struct queued_entry *queue;
	uint64_t head, tail;
	uint64_t count, unknown_delays;
};

static struct turns *turns_of(struct schedule_sink *sink)
{
	return container_of(sink, struct turns, schedule);
}

static struct thread_turns *thread_of(struct turns *self, const struct thread *thread)
{
	vec_extend(&self->threads, (size_t)thread->index + 1);
	return &self->threads.items[thread->index];
}

static struct queued_entry *entry_at(const struct turns *self, uint64_t number)
{
	return &self->queue[number % MOST_QUEUED];
}

static bool is_split(const struct turn *turn)
{
	return turn->wait.length >= turn->stay.waited;
}

static void deliver(struct turns *self, struct turn *turn)
{
	struct turn_wait *wait = &turn->wait;

	wait->is_delay_unknown |= wait->is_delay_lost | turn->stay.since_unobserved;
	wait->is_length_unknown |= turn->stay.since_unobserved;
	if (turn->earlier_state) {
		self->count++;
		self->unknown_delays += wait->is_delay_unknown;
	} else if (turn->stay.thread && !turn->stay.is_first) {
		/* This wait began before the recording did. */
		wait->is_length_unknown = true;
		wait->is_delay_unknown |= !wait->length;
	}
	self->sink->add(self->sink, turn);
}

static void deliver_head(struct turns *self)
{
	struct queued_entry *entry = entry_at(self, self->head++);
	struct turn *turn = &entry->turn;

	if (entry->is_notice) {
		self->sink->noticed(self->sink, &entry->notice);
		return;
	}
	if (!is_split(turn)) {
		struct thread_turns *thread = thread_of(self, turn->stay.thread);

		thread->first_unsplit = entry->next_unsplit;
		thread->given_up_until = turn->stay.time;
		turn->wait.length = turn->stay.waited;
		turn->wait.is_delay_lost = true;
	}
	deliver(self, turn);
}

static void deliver_ready(struct turns *self)
{
	while (self->head < self->tail && (entry_at(self, self->head)->is_notice ||
					   is_split(&entry_at(self, self->head)->turn)))
		deliver_head(self);
}

/* Makes room for one more entry, and says whether it has to be queued at all. */
static bool is_blocked(struct turns *self)
{
	if (unlikely(self->tail - self->head == MOST_QUEUED)) {
		deliver_head(self);
		deliver_ready(self);
	}
	return self->head < self->tail;
}

static uint64_t enqueue(struct turns *self, struct queued_entry entry)
{
	if (!self->queue)
		self->queue = xreallocarray(NULL, MOST_QUEUED, sizeof(entry));
	/* From the ring's start again, so that a short queue touches little memory. */
	if (self->head == self->tail)
		self->head = self->tail = 1;
	*entry_at(self, self->tail) = entry;
	return self->tail++;
}

static void extend_wait(struct turn_wait *wait, const struct stretch *stretch)
{
	enum thread_state state = stretch->state;

	wait->length += stretch->length;
	wait->is_length_unknown |=
		stretch->start_unobserved | stretch->end_unobserved | (state == STATE_UNKNOWN);
	if (state_waits_for_cpu(state))
		wait->delay += stretch->length;
	wait->is_delay_unknown = state == STATE_WAITING;
	wait->is_delay_lost |= stretch->end_unobserved || state == STATE_UNKNOWN ||
			       state == STATE_ASLEEP_OR_RUNNABLE ||
			       state == STATE_ON_IO_OR_RUNNABLE;
}

static void add_late_wait(struct turns *self, struct thread_turns *thread,
			  const struct stretch *stretch)
{
	uint64_t number = thread->first_unsplit;

	while (number && entry_at(self, number)->turn.stay.time < stretch->end)
		number = entry_at(self, number)->next_unsplit;
	if (!number || stretch->end <= thread->given_up_until)
		return;
	extend_wait(&entry_at(self, number)->turn.wait, stretch);
	while (thread->first_unsplit && is_split(&entry_at(self, thread->first_unsplit)->turn))
		thread->first_unsplit = entry_at(self, thread->first_unsplit)->next_unsplit;
	deliver_ready(self);
}

static void add_wait(struct schedule_sink *sink, const struct stretch *stretch,
		     struct resolver *resolver)
{
	struct turns *self = turns_of(sink);
	struct thread_turns *thread = thread_of(self, stretch->thread);

	if (likely(stretch->end > thread->last_end))
		extend_wait(&thread->wait, stretch);
	else
		add_late_wait(self, thread, stretch);
}

static void add_thread_turn(struct turns *self, const struct cpu_switch *change)
{
	struct thread_turns *thread = thread_of(self, change->thread);
	struct turn turn = { *change, thread->wait, thread->state };

	thread->wait = (struct turn_wait){ 0 };
	thread->state = change->details.state;
	thread->last_end = change->time;
	if (!is_blocked(self) && is_split(&turn)) {
		deliver(self, &turn);
		return;
	}

	uint64_t number = enqueue(self, (struct queued_entry){ .turn = turn });

	if (is_split(&turn))
		return;
	*(thread->first_unsplit ? &entry_at(self, thread->last_unsplit)->next_unsplit
				: &thread->first_unsplit) = number;
	thread->last_unsplit = number;
}

static void add_idle_turn(struct turns *self, const struct cpu_switch *change,
			  struct idle_turns *idle)
{
	struct turn turn = { *change };

	turn.stay.since = idle->since ? MIN(idle->since, change->time) : change->time;
	turn.stay.since_unobserved = !idle->since;
	turn.wait.is_length_unknown = !idle->left;
	turn.wait.length = turn.stay.since - MIN(idle->left, turn.stay.since);
	idle->left = change->time;
	if (is_blocked(self))
		enqueue(self, (struct queued_entry){ .turn = turn });
	else
		deliver(self, &turn);
}

static void add_switch(struct schedule_sink *sink, const struct cpu_switch *change)
{
	struct turns *self = turns_of(sink);

	if (change->thread)
		add_thread_turn(self, change);
	if ((uint32_t)change->cpu >= MOST_SCHEDULED_CPUS)
		return;
	vec_extend(&self->cpus, (size_t)change->cpu + 1);

	struct idle_turns *idle = &self->cpus.items[change->cpu];

	if (change->kind == SWITCH_OF_IDLE)
		add_idle_turn(self, change, idle);
	idle->since = change->details.next.pid ? 0 : change->time;
}

static void add_notice(struct schedule_sink *sink, const struct schedule_notice *notice)
{
	struct turns *self = turns_of(sink);

	if (notice->kind == NOTICE_LOSS)
		self->cpus.count = 0;
	if (!self->sink->noticed)
		return;
	if (is_blocked(self))
		enqueue(self, (struct queued_entry){ true, .notice = *notice });
	else
		self->sink->noticed(self->sink, notice);
}

static struct error *flush(struct schedule_sink *sink, bool is_idle)
{
	struct turn_sink *own = turns_of(sink)->sink;

	return own->flush ? own->flush(own, is_idle) : NULL;
}

static struct error *finish(struct schedule_sink *sink)
{
	struct turns *self = turns_of(sink);
	const struct session *session = self->session;

	TRY(schedule_lacks_running(session, sink));
	while (self->head < self->tail)
		deliver_head(self);
	TRY(self->sink->finish(self->sink));
	if (self->unknown_delays > self->count / 20)
		report_warning(session->reporter,
			       "%" PRIu64 " of %" PRIu64
			       " delays are unknown, and in no figure: %s",
			       self->unknown_delays, self->count,
			       session->quality.lost || session->quality.lost_side_records
				       ? "events were lost during them"
			       : scope_leaves_out_cpus(session->header)
				       ? "threads may have run on CPUs that -C left out"
				       : "the wake-up or the return to a CPU was not recorded; "
					 "'dwell sched record -a' records both");
	return NULL;
}

static void free_turns(struct schedule_sink *sink)
{
	struct turns *self = turns_of(sink);

	vec_free(&self->threads);
	vec_free(&self->cpus);
	free(self->queue);
	free(self);
}

struct error *turns_check(const struct header *header)
{
	if (schedule_has_switches(header))
		return NULL;
	return error_new("%s does not show when threads ran and waited; record that with 'dwell "
			 "sched record -- COMMAND'",
			 header->name);
}

struct consumer *turns_open(struct session *session, struct turn_sink *sink)
{
	struct turns *self = xmalloc(sizeof(*self));

	*self = (struct turns){
		{ .wants_stacks = sink->wants_stacks,
		  .wants_scheduled_lives = true,
		  .wants_names = sink->wants_names,
		  .wants_wakeup_notices = sink->wants_wakeups,
		  .ignores_runs = true,
		  .add = add_wait,
		  .switched = add_switch,
		  .noticed = add_notice,
		  .flush = flush,
		  .finish = finish,
		  .free = free_turns },
		sink,
		session,
	};
	return schedule_open(session, &self->schedule);
}
