#include "analysis/causes/wait_reasons.h"

#include "analysis/causes/call_clues.h"
#include "analysis/causes/lock_names.h"
#include "analysis/causes/stack_clues.h"
#include "format/snapshot_record.h"

enum {
	/* Between a poll and its read: for the time, for signals, or to poll again. */
	MOST_CALLS_BEFORE_READ = 6,
};

/* No event holds a poll's descriptors. If one was ready, the thread's next read shows which. */
struct held_poll {
	enum {
		POLL_NONE,
		POLL_OPEN,
		POLL_RETURNED, /* so it has `call` */
	} stage;
	unsigned calls_since;
	struct syscall_call call;
	enum clue ready_clue;
	const char *ready_file;
};

/* What was seen of a thread that may bear on its next sleep. */
struct thread_evidence {
	struct lock_place lock;	       /* of its latest futex call */
	struct syscall_call *snapshot; /* the call that it was seen blocked in; or NULL */
	struct held_poll *poll;	       /* NULL until it first sleeps in one */
	const char *faulted_file;      /* of its latest page fault, if nothing has come since */
	const char *awaited_file;      /* likewise, as it last went to sleep */
};

/* The descriptor that a thread's latest waker was using. */
struct waker_file {
	uint64_t time;
	const char *name;
};

struct event_use {
	bool is_call, is_switch, is_fault;
	const struct tp_field *woken_pid;
};

struct wait_reasons {
	struct syscall_sink sink;
	struct consumer *calls;
	bool has_calls, has_faults, has_ended_call;
	const char *interrupt;	  /* as a waker's name */
	struct event_use *events; /* by index */
	struct stack_clues stacks;
	struct lock_names locks;
	VEC(struct call_rule) rules;	     /* by the type's index */
	VEC(struct thread_evidence) threads; /* by the thread's index */
	struct intmap by_tid;		     /* threads */
	struct intmap waker_files;	     /* by the woken pid */
	struct intmap file_clues;	     /* by interned name: 1 + an enum clue */
	struct arena arena;
};

static struct thread_evidence *evidence_of(struct wait_reasons *self, const struct thread *thread)
{
	vec_extend(&self->threads, (size_t)thread->index + 1);
	return &self->threads.items[thread->index];
}

static const struct call_rule *rule_of(struct wait_reasons *self, const struct syscall_call *call)
{
	vec_extend(&self->rules, (size_t)call->type->index + 1);

	struct call_rule *rule = &self->rules.items[call->type->index];

	if (unlikely(!rule->is_known))
		*rule = call_rule_of(call->type->name);
	return rule;
}

static enum clue file_clue(struct wait_reasons *self, const char *file)
{
	if (!file || *file != '[')
		return CLUE_NONE;

	uintptr_t known = (uintptr_t)intmap_get(&self->file_clues, (uintptr_t)file);

	if (!known) {
		known = 1 + clue_of_file(file);
		intmap_put(&self->file_clues, (uintptr_t)file, (void *)known);
	}
	return (enum clue)(known - 1);
}

static enum clue judge_call(struct wait_reasons *self, const struct syscall_call *call)
{
	const struct call_rule *rule = rule_of(self, call);

	return rule->shape == SHAPE_TRANSFER ? file_clue(self, call->file) : rule->clue;
}

/* False while there is more to wait for. */
static bool follow_poll(struct wait_reasons *self, struct held_poll *poll,
			const struct syscall_call *call)
{
	const struct call_rule *rule = rule_of(self, call);

	if (call->outcome != SYSCALL_PAIRED)
		return true;
	if (poll->stage == POLL_OPEN) {
		poll->call = *call;
		poll->stage = POLL_RETURNED;
		return call->result != 1;
	}
	if (rule->clue == CLUE_POLL ? call->result == 1 : call->fd < 0 && !rule->clue)
		return ++poll->calls_since > MOST_CALLS_BEFORE_READ;
	if (rule->receives && call->result > 0) {
		poll->ready_clue = judge_call(self, call);
		poll->ready_file = call->file;
	}
	return true;
}

static void note_ended_call(struct syscall_sink *sink, const struct syscall_call *call,
			    struct resolver *resolver)
{
	struct wait_reasons *self = container_of(sink, struct wait_reasons, sink);
	struct held_poll *poll = evidence_of(self, call->thread)->poll;

	self->has_ended_call |= !poll || !poll->stage || follow_poll(self, poll, call);
}

static bool tells_each_fault(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_PAGE_FAULTS &&
	       event_has(event, PERF_SAMPLE_ADDR) && !event_skips_occurrences(event);
}

static struct event_use use_of(struct wait_reasons *self, const struct event *event)
{
	return (struct event_use){
		self->has_calls && self->calls->needs(self->calls, event),
		event_is_tracepoint(event, "sched:sched_switch"),
		tells_each_fault(event),
		self->has_calls && event_is_tracepoint(event, "sched:sched_waking") &&
				event_has(event, PERF_SAMPLE_RAW)
			? event_field(event, "pid")
			: NULL,
	};
}

struct wait_reasons *wait_reasons_new(struct session *session)
{
	const struct header *header = session->header;
	struct wait_reasons *self = xmalloc(sizeof(*self));
	struct error *lack = syscalls_check(header);

	*self = (struct wait_reasons){ { .add = note_ended_call },
				       .has_calls = !lack,
				       .interrupt = strpool_add(session->strings, "[interrupt]"),
				       .stacks = { session },
				       .locks = { session->strings } };
	error_free(lack);
	self->calls = syscalls_open_follower(session, &self->sink);
	self->events = xcalloc(header->events.count, sizeof(*self->events));
	vec_each(event, &header->events) {
		self->events[(*event)->index] = use_of(self, *event);
		self->has_faults |= self->events[(*event)->index].is_fault;
	}
	return self;
}

void wait_reasons_free(struct wait_reasons *self)
{
	if (!self)
		return;
	consumer_free(self->calls);
	free(self->events);
	stack_clues_free(&self->stacks);
	lock_names_free(&self->locks);
	vec_free(&self->rules);
	vec_each(thread, &self->threads)
		free(thread->snapshot);
	vec_free(&self->threads);
	intmap_free(&self->by_tid);
	intmap_free(&self->waker_files);
	intmap_free(&self->file_clues);
	arena_free(&self->arena);
	free(self);
}

bool wait_reasons_wants_record(struct wait_reasons *self, uint32_t type)
{
	return self->calls->wants_record(self->calls, type);
}

static const struct syscall_call *open_call(struct wait_reasons *self, const struct thread *thread)
{
	const struct syscall_call *call = syscalls_latest(self->calls, thread);

	return call && call->outcome == SYSCALL_BLOCKED ? call : NULL;
}

static void locate_lock(struct wait_reasons *self, const struct syscall_call *call,
			const struct sample *sample)
{
	if (call && rule_of(self, call)->shape == SHAPE_FUTEX && futex_call_waits(call))
		evidence_of(self, sample->thread)->lock = lock_place_of(
			&self->locks, sample, call->arguments[0], futex_call_is_private(call));
}

static void take_snapshot(struct wait_reasons *self, const struct sample *side,
			  const struct blocked_call *blocked)
{
	struct thread_evidence *evidence = evidence_of(self, side->thread);
	struct syscall_call call = {
		syscalls_type(self->calls, side->thread, (int32_t)blocked->number),
		SYSCALL_BLOCKED,
		.start = side->record.time,
	};

	memcpy(call.arguments, blocked->arguments, sizeof(call.arguments));
	free(evidence->snapshot);
	evidence->snapshot = xmemdup(&call, sizeof(call));
	locate_lock(self, &call, side);
}

static void take_record(struct wait_reasons *self, const struct batch *batch,
			const struct sample *side)
{
	struct snapshot_record snapshot;

	if (!wait_reasons_wants_record(self, side->record.type))
		return;
	syscalls_follow(self->calls, batch, side);
	if (!side->thread)
		return;
	intmap_put(&self->by_tid, (uint32_t)side->thread->tid, (void *)side->thread);
	if (record_snapshot(&side->record, &snapshot) && snapshot.facts.call.number >= 0)
		take_snapshot(self, side, &snapshot.facts.call);
}

static void take_wakeup(struct wait_reasons *self, const struct sample *sample, uint32_t pid)
{
	const struct syscall_call *call = open_call(self, sample->thread);

	if (!call || !call->file)
		return;

	struct waker_file *file = intmap_get(&self->waker_files, pid);

	if (!file) {
		file = arena_alloc(&self->arena, sizeof(*file));
		intmap_put(&self->waker_files, pid, file);
	}
	*file = (struct waker_file){ sample->record.time, call->file };
}

/* One fault may sleep several times. */
static void follow_faults(struct wait_reasons *self, const struct event_use *use,
			  const struct sample *sample)
{
	struct thread_evidence *evidence = evidence_of(self, sample->thread);

	if (use->is_fault) {
		const struct map *map = maps_find(sample->user_maps, sample->record.addr);

		evidence->faulted_file =
			map && map->binary->identity.kind == BINARY_FILE
				? strpool_add(self->locks.strings, map->binary->identity.path)
				: NULL;
	} else if (use->is_call) {
		evidence->faulted_file = NULL;
	} else if (use->is_switch) {
		evidence->awaited_file = evidence->faulted_file;
	}
}

bool wait_reasons_follow(struct wait_reasons *self, const struct batch *batch,
			 const struct sample *sample)
{
	self->has_ended_call = false;
	if (sample->record.type != PERF_RECORD_SAMPLE) {
		if (!is_switch_type(sample->record.type))
			take_record(self, batch, sample);
		return self->has_ended_call;
	}

	const struct event_use *use = &self->events[sample->record.event->index];

	if (use->is_call) {
		syscalls_follow(self->calls, batch, sample);
		locate_lock(self, open_call(self, sample->thread), sample);
	} else if (use->woken_pid) {
		take_wakeup(self, sample,
			    (uint32_t)tp_field_integer(use->woken_pid, sample->record.raw));
	}
	if (unlikely(self->has_faults))
		follow_faults(self, use, sample);
	return self->has_ended_call;
}

static bool began_before(const struct syscall_call *call, const struct stretch *sleep)
{
	return call->start <= (sleep->start_unobserved ? sleep->end : sleep->start);
}

bool wait_reasons_await_result(struct wait_reasons *self, const struct stretch *sleep)
{
	const struct syscall_call *call =
		self->has_calls && !sleep->end_unobserved ? open_call(self, sleep->thread) : NULL;

	if (!call || !began_before(call, sleep) ||
	    stack_clues_of_sleeper(&self->stacks, sleep->stack)->kernel == CLUE_PAGE_FAULT)
		return false;
	if (rule_of(self, call)->clue == CLUE_POLL) {
		struct held_poll **poll = &evidence_of(self, sleep->thread)->poll;

		*poll = *poll ?: arena_alloc(&self->arena, sizeof(**poll));
		**poll = (struct held_poll){ POLL_OPEN };
	}
	return true;
}

/* NULL unless the sleep that is being settled was held for one, which has returned. */
static const struct held_poll *release_poll(struct wait_reasons *self, const struct thread *thread)
{
	struct held_poll *poll = evidence_of(self, thread)->poll;
	bool has_returned = poll && poll->stage == POLL_RETURNED;

	if (poll)
		poll->stage = POLL_NONE;
	return has_returned ? poll : NULL;
}

/* NULL if it was in none, or in one that was not recorded. */
static const struct syscall_call *call_around(struct wait_reasons *self,
					      const struct stretch *sleep)
{
	const struct syscall_call *call =
		self->has_calls ? syscalls_latest(self->calls, sleep->thread) : NULL;

	if (call && began_before(call, sleep) &&
	    (call->outcome == SYSCALL_BLOCKED || call->end >= sleep->end))
		return call;
	call = evidence_of(self, sleep->thread)->snapshot;
	/* Only a thread's first sleep can be under way in a snapshot that has no time. */
	if (call && call->start <= sleep->end &&
	    (call->start >= sleep->start || (sleep->start_unobserved && !sleep->has_sample)))
		return call;
	return NULL;
}

static bool is_sibling(const struct wait_reasons *self, const struct thread *thread, int32_t tid)
{
	const struct thread *other = tid ? intmap_get(&self->by_tid, (uint32_t)tid) : NULL;

	return other && other != thread && other->process_index == thread->process_index;
}

static void describe_futex(struct wait_reasons *self, const struct stretch *sleep,
			   const struct sleeper_clues *stack, const struct syscall_call *call,
			   struct wait_reason *reason)
{
	enum futex_kind named = stack->library.futex_kind;
	struct lock_place lock = evidence_of(self, sleep->thread)->lock;

	reason->futex_kind = named ?: FUTEX_KIND_OTHER;
	if (!call || rule_of(self, call)->shape != SHAPE_FUTEX || !futex_call_waits(call))
		return;
	reason->futex_address = call->arguments[0];
	if ((!named || named == FUTEX_KIND_JOIN) &&
	    is_sibling(self, sleep->thread, futex_call_joined_tid(call))) {
		reason->futex_kind = FUTEX_KIND_JOIN;
		reason->awaited_task = futex_call_joined_tid(call);
		return;
	}
	reason->futex_kind = futex_call_kind(call, named, stack->is_in_glibc);
	/* The address of what nobody signalled would only split the time of timers. */
	if (reason->futex_kind != FUTEX_KIND_JOIN && lock.address == reason->futex_address &&
	    (lock.variable.symbol || reason->ending != ENDING_TIMED_OUT))
		reason->object = lock_name(&self->locks, lock, reason->futex_kind);
}

/* Unless something shows that it did not time out, it may have. */
static enum clue judge_futex(const struct wait_reasons *self, const struct stretch *sleep,
			     const struct wait_reason *reason, enum clue waker, bool is_untimed)
{
	/* No device wakes a futex. */
	if ((waker == CLUE_TIMER || sleep->waker.name == self->interrupt) && !is_untimed)
		return CLUE_TIMER;
	if (!is_untimed && !reason->ending && !sleep->waker.thread && !sleep->end_unobserved)
		return CLUE_NONE;
	return reason->futex_kind == FUTEX_KIND_JOIN ? CLUE_CHILD : CLUE_LOCK;
}

/* The descriptor that the sleep's waker was using; or NULL. */
static const char *file_of_waker(const struct wait_reasons *self, const struct stretch *sleep,
				 int32_t pid)
{
	const struct waker_file *file = intmap_get(&self->waker_files, (uint32_t)pid);

	return file && file->time == sleep->waker.time && sleep->waker.thread ? file->name : NULL;
}

static enum clue judge_poll(struct wait_reasons *self, const struct held_poll *poll,
			    const char *waker_file, enum clue waker, struct wait_reason *reason)
{
	enum clue written =
		reason->ending == ENDING_INTERRUPTED ? CLUE_NONE : file_clue(self, waker_file);
	enum clue ready = poll ? poll->ready_clue : CLUE_NONE;
	enum clue clue = waker ?: ready ?: written == CLUE_TIMER ? CLUE_NONE : written;

	reason->object = clue && clue == ready ? poll->ready_file : NULL;
	/* Both ends of a pipe have one name, but a socket's other end has its own. */
	if (clue == CLUE_PIPE && written == CLUE_PIPE)
		reason->object = waker_file;
	return clue;
}

static enum time_cause cause_of(enum clue clue)
{
	static const enum time_cause causes[] = {
		[CLUE_TIMER] = CAUSE_TIMER,
		[CLUE_DISK] = CAUSE_DISK,
		[CLUE_NETWORK] = CAUSE_NETWORK,
		[CLUE_PIPE] = CAUSE_PIPE,
		[CLUE_LOCK] = CAUSE_LOCK,
		[CLUE_CHILD] = CAUSE_CHILD,
		[CLUE_PAGE_FAULT] = CAUSE_PAGE_FAULT,
	};

	return causes[clue];
}

static struct wait_reason describe_call(struct wait_reasons *self, const struct syscall_call *call)
{
	const struct call_rule *rule = rule_of(self, call);

	return (struct wait_reason){ .ending = call_ending(rule, call),
				     .has_time_limit = call_has_time_limit(rule, call),
				     .syscall = call->type->name,
				     .object = call->file,
				     .awaited_task = call_awaited_child(rule, call) };
}

struct wait_reason wait_reasons_find(struct wait_reasons *self, const struct stretch *sleep,
				     int32_t pid)
{
	enum clue waker = stack_clues_of_waker(&self->stacks, sleep->waker.stack);
	const struct sleeper_clues *stack = stack_clues_of_sleeper(&self->stacks, sleep->stack);
	const struct held_poll *poll = release_poll(self, sleep->thread);
	const struct syscall_call *call = poll ? &poll->call : call_around(self, sleep);
	struct wait_reason reason = call ? describe_call(self, call)
					 : (struct wait_reason){ .syscall = stack->syscall };
	enum clue clue = stack->kernel ?: call ? judge_call(self, call) : stack->library.clue;
	/* restart_syscall has the limit of the call that it goes on with. */
	bool is_untimed = call && rule_of(self, call)->limit_at ? !reason.has_time_limit
								: stack->library.never_times_out;

	reason.is_poll = clue == CLUE_POLL;
	if (clue == CLUE_FUTEX) {
		describe_futex(self, sleep, stack, call, &reason);
		clue = judge_futex(self, sleep, &reason, waker, is_untimed);
	} else if (clue == CLUE_POLL) {
		clue = judge_poll(self, poll, file_of_waker(self, sleep, pid), waker, &reason);
	} else if (clue == CLUE_PAGE_FAULT) {
		reason.object = evidence_of(self, sleep->thread)->awaited_file;
	} else if (!clue && (waker == CLUE_TIMER || waker == CLUE_CHILD)) {
		clue = waker;
	}
	reason.cause = reason.ending == ENDING_TIMED_OUT ? CAUSE_TIMER : cause_of(clue);
	return reason;
}
