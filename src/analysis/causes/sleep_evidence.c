#include "analysis/causes/sleep_evidence.h"

#include "format/snapshot_record.h"

enum {
	/* Between a poll and its read: for the time, for signals, or to poll again. */
	MOST_CALLS_BEFORE_READ = 6,
};

enum clue evidence_file_clue(struct wait_reasons *self, const char *file)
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

enum clue evidence_call_clue(struct wait_reasons *self, const struct syscall_call *call)
{
	const struct call_rule *rule = evidence_rule(self, call);

	return rule->shape == SHAPE_TRANSFER ? evidence_file_clue(self, call->file) : rule->clue;
}

/* False while there is more to wait for. */
static bool follow_poll(struct wait_reasons *self, struct held_poll *poll,
			const struct syscall_call *call)
{
	const struct call_rule *rule = evidence_rule(self, call);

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
		poll->ready_clue = evidence_call_clue(self, call);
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
	if (call && evidence_rule(self, call)->shape == SHAPE_FUTEX && futex_waits(call->arguments))
		evidence_of(self, sample->thread)->lock =
			lock_place_of(&self->locks, sample, call->arguments[0],
				      futex_is_private(call->arguments));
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
	if (evidence_rule(self, call)->clue == CLUE_POLL) {
		struct held_poll **poll = &evidence_of(self, sleep->thread)->poll;

		*poll = *poll ?: arena_alloc(&self->arena, sizeof(**poll));
		**poll = (struct held_poll){ POLL_OPEN };
	}
	return true;
}

const struct held_poll *evidence_release_poll(struct wait_reasons *self,
					      const struct thread *thread)
{
	struct held_poll *poll = evidence_of(self, thread)->poll;
	bool has_returned = poll && poll->stage == POLL_RETURNED;

	if (poll)
		poll->stage = POLL_NONE;
	return has_returned ? poll : NULL;
}

const struct syscall_call *evidence_call_around(struct wait_reasons *self,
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

const char *evidence_waker_file(const struct wait_reasons *self, const struct stretch *sleep,
				int32_t pid)
{
	const struct waker_file *file = intmap_get(&self->waker_files, (uint32_t)pid);

	return file && file->time == sleep->waker.time && sleep->waker.thread ? file->name : NULL;
}
