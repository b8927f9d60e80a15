/*
 * --weight runnable-time: the stretches in which a thread waited for a CPU, each cut where that CPU
 * changed hands. The CPU is the one that a preempted thread left, or that a woken one then ran on,
 * unless the recording has the thread's moves.
 */
#include "analysis/schedule/cpu_holders.h"
#include "analysis/schedule/state_totals.h"

enum {
	LABEL_STATE,
	LABEL_HELD_BY,
	LABEL_HELD_BY_THREAD,
};

static const struct label labels[] = {
	[LABEL_STATE] = { "state", "State", LABEL_TEXT, "whether it was woken or preempted" },
	[LABEL_HELD_BY] = { "held_by", "CPU Held By", LABEL_TEXT,
			    "the name of the thread that had the CPU meanwhile" },
	[LABEL_HELD_BY_THREAD] = { "held_by_thread", "CPU Held By Thread", LABEL_THREAD,
				   "the thread that had the CPU meanwhile" },
};

enum {
	MOST_MOVES = 64 /* that are kept for a thread */
};

struct queue_move {
	uint64_t time;
	int32_t from_cpu, to_cpu;
};

struct queue_moves {
	VEC(struct queue_move) since_last_wait;
};

struct runnable_time {
	struct schedule_sink schedule;
	struct session *session;
	struct span_sink *spans;
	struct cpu_holders holders;
	VEC(struct queue_moves) moves; /* by thread */
	uint64_t known, in_doubt;
};

static struct runnable_time *runnable_of(struct schedule_sink *sink)
{
	return container_of(sink, struct runnable_time, schedule);
}

/* The part of a wait from `start` to `end`, which was in the queue of one CPU. */
static void add_queued(struct runnable_time *self, const struct stretch *wait, int32_t cpu,
		       uint64_t start, uint64_t end, struct resolver *resolver)
{
	struct span span = {
		.thread = wait->thread,
		.comm = wait->comm,
		.frame = wait->stack && self->schedule.wants_stacks ? wait->stack->frames[0] : NULL,
		.stack = self->spans->need == NEED_STACK ? wait->stack : NULL,
		.whole_length = wait->length,
		.cpu = cpu,
		.labels[LABEL_STATE].text = wait->state_name,
	};

	for (span.start = start; span.start < end; span.start = span.end) {
		span.end = end;
		if (self->schedule.switched) {
			struct cpu_holder holder =
				cpu_holder_at(&self->holders, cpu, wait, span.start, &span.end);

			span.labels[LABEL_HELD_BY].text = holder.name;
			span.labels[LABEL_HELD_BY_THREAD].thread = holder.thread;
		}
		span.weight = span.end - span.start;
		span.start_unobserved = wait->start_unobserved && span.start == wait->start;
		span.end_unobserved = wait->end_unobserved && span.end == wait->end;
		span_send(self->spans, &span, resolver);
	}
}

static struct queue_moves *moves_of(struct runnable_time *self, const struct thread *thread)
{
	vec_extend(&self->moves, (size_t)thread->index + 1);
	return &self->moves.items[thread->index];
}

static void add_wait(struct schedule_sink *sink, const struct stretch *wait,
		     struct resolver *resolver)
{
	struct runnable_time *self = runnable_of(sink);

	if (!state_waits_for_cpu(wait->state)) {
		if (wait->state != STATE_ASLEEP && wait->state != STATE_ON_IO &&
		    !wait->start_unobserved)
			self->in_doubt += wait->length;
		return;
	}

	struct queue_moves *moves = moves_of(self, wait->thread);
	int32_t cpu = wait->state == STATE_RUNNABLE && wait->return_cpu >= 0 ? wait->return_cpu
									     : wait->cpu;
	uint64_t start = wait->start;

	vec_each(move, &moves->since_last_wait) {
		if (move->time < start || move->time > wait->end)
			continue;
		add_queued(self, wait, move->from_cpu, start, move->time, resolver);
		start = move->time;
		cpu = move->to_cpu;
	}
	add_queued(self, wait, cpu, start, wait->end, resolver);
	if (moves->since_last_wait.count && vec_last(&moves->since_last_wait).time <= wait->end)
		moves->since_last_wait.count = 0;
	self->known += wait->length;
}

static void add_switch(struct schedule_sink *sink, const struct cpu_switch *change)
{
	cpu_holders_add(&runnable_of(sink)->holders, change);
}

static void add_notice(struct schedule_sink *sink, const struct schedule_notice *notice)
{
	struct runnable_time *self = runnable_of(sink);

	if (notice->kind != NOTICE_MOVE || !notice->subject.thread)
		return;

	struct queue_moves *moves = moves_of(self, notice->subject.thread);

	if (moves->since_last_wait.count == MOST_MOVES)
		moves->since_last_wait.count = 0;
	vec_push(&moves->since_last_wait,
		 (struct queue_move){ notice->time, notice->from_cpu, notice->to_cpu });
}

static struct error *finish(struct schedule_sink *sink)
{
	struct runnable_time *self = runnable_of(sink);

	self->spans->lack = schedule_lacks_running(self->session, sink);
	/* Beside other weights, this would say again what they do. */
	if (!self->spans->lack && sink->is_alone && self->in_doubt > self->known / 20)
		report_warning(self->session->reporter,
			       "%.3f ms of waits are left out, as the recording does not show how "
			       "much of them was for a CPU; 'dwell sched record -g' does",
			       (double)self->in_doubt / NS_PER_MS);
	return NULL;
}

static void free_weight(struct schedule_sink *sink)
{
	struct runnable_time *self = runnable_of(sink);

	cpu_holders_free(&self->holders);
	vec_each(moves, &self->moves)
		vec_free(&moves->since_last_wait);
	vec_free(&self->moves);
	free(self);
}

static struct consumer *open_runnable_time(struct session *session, const char *argument,
					   struct span_sink *spans)
{
	struct runnable_time *self = xmalloc(sizeof(*self));
	bool wants_holders =
		~spans->ignored_labels & (1U << LABEL_HELD_BY | 1U << LABEL_HELD_BY_THREAD);

	*self = (struct runnable_time){
		{ .wants_stacks = spans->need >= NEED_FRAME,
		  .wants_names = wants_holders,
		  .ignores_runs = true,
		  .add = add_wait,
		  .switched = wants_holders ? add_switch : NULL,
		  .noticed = add_notice,
		  .finish = finish,
		  .free = free_weight },
		session,
		spans,
		cpu_holders_new(session),
	};
	return schedule_open(session, &self->schedule);
}

static const struct weight runnable_time = {
	.name = "runnable-time",
	.help = "time spent waiting for a CPU, at the stack that waited",
	.unit = UNIT_NANOSECONDS,
	WEIGHT_LABELS(labels),
	.default_keys = "comm,state,own_sym",
	.has_own_views = true,
	.looks_back = true,
	.check = schedule_check_switches,
	.open = open_runnable_time,
};
REGISTER(dwell_weights, runnable_time);
