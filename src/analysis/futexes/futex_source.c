#include "analysis/futexes/futex_source.h"

#include "analysis/syscalls/syscall_events.h"
#include "format/pause_record.h"
#include "format/series_records.h"
#include "model/snapshot_stack.h"
#include "tracepoint/printer.h"

static const char *const followed_calls[] = { "futex", "futex_time64", "restart_syscall" };

struct futex_event {
	struct syscall_event call;
	bool is_used, has_stacks, is_switch;
	/* These are ids in the first namespace, unlike a record's. */
	const struct tp_field *own_pid, *woken_pid, *flags;
};

struct futex_source {
	struct consumer consumer;
	struct syscall_sink ended;
	struct session *session;
	struct consumer *pairing;
	struct futex_event *events; /* by index */
	/* Those of followed_calls, in either kind of process; some are also other calls'. */
	VEC(int32_t) numbers;
	const char *names[ARRAY_SIZE(followed_calls)]; /* interned */
	struct intmap by_pid;			       /* struct futex_thread, by own_pid */
	struct futex_calls calls;
};

static bool may_be_followed(const struct futex_source *self, const struct futex_event *event,
			    const struct sample *sample)
{
	int32_t number = (int32_t)tp_field_integer(event->call.number, sample->record.raw);

	vec_each(followed, &self->numbers)
		if (*followed == number)
			return true;
	return false;
}

static bool is_futex(const struct futex_source *self, const struct syscall_call *call)
{
	return call->type->name == self->names[0] || call->type->name == self->names[1];
}

/* Entries are unwound here, side by side. Other stacks are needed only where those have none. */
static struct error *find_stacks(struct consumer *consumer, const struct batch *batch,
				 struct outbuf *out)
{
	const struct futex_source *self = container_of(consumer, struct futex_source, consumer);

	batch_each(at, batch) {
		const struct futex_event *event = at->record.type == PERF_RECORD_SAMPLE
							  ? &self->events[at->record.event->index]
							  : NULL;
		const struct stack *stack = NULL;

		if (event && event->call.side == SYSCALL_ENTRY && event->has_stacks &&
		    may_be_followed(self, event, at))
			stack = resolver_user_stack(batch->resolver, at);
		out_bytes(out, &stack, sizeof(void *));
	}
	return NULL;
}

static void take_ended_call(struct syscall_sink *sink, const struct syscall_call *call,
			    struct resolver *resolver)
{
	struct futex_source *self = container_of(sink, struct futex_source, ended);
	struct futex_thread *thread = futex_thread_of(&self->calls, call->thread);

	if (thread->role)
		futex_calls_leave(&self->calls, thread, call);
	else if (call->outcome == SYSCALL_NO_ENTRY && !call->error && is_futex(self, call))
		self->calls.doubted = self->calls.moment; /* Some wake was for this one. */
}

/* NULL unless the sample's thread has just entered a futex call. */
static struct futex_thread *enter(struct futex_source *self, const struct sample *sample,
				  const struct stack *stack)
{
	const struct syscall_call *call = syscalls_latest(self->pairing, sample->thread);
	struct futex_thread *thread = futex_thread_of(&self->calls, sample->thread);

	if (!call || call->outcome != SYSCALL_BLOCKED)
		return NULL;
	if (thread->role) { /* A second event tells of it. */
		thread->stack = thread->stack ?: stack;
		return NULL;
	}
	if (is_futex(self, call)) {
		memcpy(thread->arguments, call->arguments, sizeof(thread->arguments));
		thread->stack = stack;
	} else if (call->type->name != self->names[2] || !thread->may_restart) {
		return NULL;
	}
	thread->start_unobserved = sample->record.type != PERF_RECORD_SAMPLE;
	futex_calls_enter(&self->calls, thread, sample);
	return thread;
}

static void take_wakeup(struct futex_source *self, const struct futex_event *event,
			struct futex_thread *waker, const struct sample *sample)
{
	struct bytes raw = sample->record.raw;

	if (!event->flags || !(tp_field_integer(event->flags, raw) & TP_IN_INTERRUPT))
		futex_calls_wake_up(waker,
				    intmap_get(&self->by_pid,
					       (uint32_t)tp_field_integer(event->woken_pid, raw)),
				    sample);
}

static void take_sample(struct futex_source *self, const struct batch *batch,
			const struct sample *sample, const struct stack *stack)
{
	const struct futex_event *event = &self->events[sample->record.event->index];

	if (event->call.side == SYSCALL_ENTRY) {
		syscalls_follow(self->pairing, batch, sample);

		struct futex_thread *thread =
			may_be_followed(self, event, sample) ? enter(self, sample, stack) : NULL;

		if (thread && event->own_pid)
			intmap_put(&self->by_pid,
				   (uint32_t)tp_field_integer(event->own_pid, sample->record.raw),
				   thread);
		return;
	}

	struct futex_thread *thread = futex_thread_of(&self->calls, sample->thread);

	/* All through a call, the user's stack is that of its entry. */
	if (thread->role && !thread->stack && event->has_stacks &&
	    (thread->role == IN_FUTEX_WAIT || !event->is_switch))
		thread->stack = resolver_user_stack(batch->resolver, sample);
	if (!event->woken_pid)
		syscalls_follow(self->pairing, batch, sample);
	else if (thread->role == IN_FUTEX_WAKE)
		take_wakeup(self, event, thread, sample);
}

static void close_all(struct futex_source *self)
{
	vec_each(thread, &self->calls.threads)
		if (*thread)
			futex_calls_close(&self->calls, *thread);
}

/* The thread entered it before this file of a series began. */
static void take_earlier_call(struct futex_source *self, const struct batch *batch,
			      const struct sample *side)
{
	struct sample entry = *side;

	if (record_earlier_call(&side->record, self->session->header, &entry.record))
		enter(self, side,
		      event_has_stacks(entry.record.event)
			      ? resolver_user_stack(batch->resolver, &entry)
			      : NULL);
}

static void take_record(struct futex_source *self, const struct batch *batch,
			const struct sample *side)
{
	uint32_t type = side->record.type;
	struct snapshot_record snapshot;

	syscalls_follow(self->pairing, batch, side);
	futex_spaces_follow(&self->calls.spaces, side);
	if (type == PERF_RECORD_LOST ||
	    (type == PERF_RECORD_READ && side->record.misc == MISC_PAUSE)) {
		self->calls.doubted = self->calls.moment;
		close_all(self);
	} else if (type == PERF_RECORD_EXIT && side->thread) {
		futex_calls_close(&self->calls, futex_thread_of(&self->calls, side->thread));
	} else if (side->thread && record_snapshot(&side->record, &snapshot)) {
		enter(self, side, snapshot_user_stack(batch->resolver, side, &snapshot));
	} else if (side->thread && type == PERF_RECORD_READ) {
		take_earlier_call(self, batch, side);
	}
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	struct consumer *pairing = container_of(consumer, struct futex_source, consumer)->pairing;

	return pairing->wants_record(pairing, type);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct futex_source *self = container_of(consumer, struct futex_source, consumer);
	const struct stack **stacks = out->size ? (const struct stack **)out->data : NULL;

	self->calls.resolver = batch->resolver;
	batch_each(at, batch) {
		if (likely(at->record.type == PERF_RECORD_SAMPLE)) {
			if (self->events[at->record.event->index].is_used)
				take_sample(self, batch, at,
					    stacks ? stacks[at - batch->samples] : NULL);
		} else if (wants_record(consumer, at->record.type)) {
			take_record(self, batch, at);
		}
	}
	return NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct futex_source *self = container_of(consumer, struct futex_source, consumer);

	return self->events[event->index].is_used ? NEED_RECORD : NEED_NOTHING;
}

static struct error *finish(struct consumer *consumer)
{
	struct futex_source *self = container_of(consumer, struct futex_source, consumer);

	self->calls.resolver = self->session->resolver;
	TRY(self->pairing->finish(self->pairing));
	close_all(self);
	return NULL;
}

static void free_source(struct consumer *consumer)
{
	struct futex_source *self = container_of(consumer, struct futex_source, consumer);

	consumer_free(self->pairing);
	futex_calls_free(&self->calls);
	intmap_free(&self->by_pid);
	vec_free(&self->numbers);
	free(self->events);
	free(self);
}

static struct futex_event plan_event(struct futex_source *self, const struct event *event)
{
	struct futex_event plan = {
		syscall_event_of(self->session->header, event),
		.has_stacks = event_has_stacks(event),
		.is_switch = event_is_tracepoint(event, "sched:sched_switch") ||
			     event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES),
	};

	if (event->format && event_has(event, PERF_SAMPLE_RAW)) {
		plan.own_pid = event_field(event, "common_pid");
		plan.flags = event_field(event, "common_flags");
		if (event_is_tracepoint(event, "sched:sched_waking"))
			plan.woken_pid = event_field(event, "pid");
	}
	plan.is_used = self->pairing->needs(self->pairing, event) || plan.woken_pid ||
		       (plan.is_switch && plan.has_stacks);
	if (plan.call.side == SYSCALL_ENTRY && plan.has_stacks)
		self->consumer.work = find_stacks;
	return plan;
}

static struct consumer *open_source(struct session *session, struct lock_sink *sink)
{
	const struct header *header = session->header;
	struct futex_source *self = xmalloc(sizeof(*self));

	*self = (struct futex_source){ { .needs = needs,
					 .wants_record = wants_record,
					 .consume = consume,
					 .finish = finish,
					 .free = free_source },
				       { .ignores_files = true, .add = take_ended_call },
				       session };
	self->pairing = syscalls_open_follower(session, &self->ended);
	futex_calls_init(&self->calls, session, sink);
	self->events = xcalloc(header->events.count, sizeof(*self->events));
	vec_each(event, &header->events)
		self->events[(*event)->index] = plan_event(self, *event);
	for (size_t i = 0; i < ARRAY_SIZE(followed_calls); i++) {
		self->names[i] = strpool_add(session->strings, followed_calls[i]);
		for (int is_32_bit = 0; is_32_bit < 2; is_32_bit++)
			vec_push(&self->numbers,
				 (int32_t)syscall_number(arch_syscalls(header->arch, is_32_bit),
							 followed_calls[i]));
	}
	return &self->consumer;
}

static bool is_recorded(const struct header *header)
{
	if (!syscall_is_recorded(header, "futex"))
		return false;

	struct error *lack = syscalls_check(header);
	bool can_pair = !lack;

	error_free(lack);
	return can_pair;
}

static const struct lock_source futex_locks = { LOCK_IN_PROGRAM, is_recorded, open_source };
REGISTER(dwell_lock_sources, futex_locks);
