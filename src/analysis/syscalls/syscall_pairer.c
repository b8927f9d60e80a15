#include "analysis/syscalls/syscall_pairer.h"

#include "analysis/shared.h"
#include "arch/abi_values.h"
#include "format/context_records.h"
#include "format/series_records.h"
#include "model/snapshot_stack.h"

static struct descriptors **descriptors_of(struct pairer *pairer, struct syscall_thread *thread)
{
	struct descriptors **table = syscall_thread_descriptors(thread);

	descriptors_update(*table, &pairer->shared->renames, thread->directory->origin,
			   pairer->shared->losses);
	return table;
}

static struct working_directory *directory_of(struct pairer *pairer, struct syscall_thread *thread)
{
	working_directory_update(thread->directory, &pairer->shared->renames,
				 pairer->shared->losses);
	return thread->directory;
}

static void follow_files(struct pairer *pairer, struct syscall_thread *thread)
{
	const struct known_syscall *known = thread->pending.known;
	struct syscall_call *call = &thread->pending.call;

	descriptors_name_late(*descriptors_of(pairer, thread), call);
	if (known->rule)
		descriptors_leave(descriptors_of(pairer, thread), known->rule, call,
				  pairer->shared->session->strings);
	if (known->path_effect)
		paths_leave(known->path_effect, call, directory_of(pairer, thread),
			    &pairer->shared->renames);
	if (known->path_effect == PATH_UNSHARE && !call->error &&
	    call->arguments[0] & (LINUX_CLONE_FS | LINUX_CLONE_NEWNS))
		syscall_thread_unshare_directory(&pairer->shared->threads, thread);
}

static inline void yield(struct pairer *pairer, struct syscall_thread *thread,
			 enum syscall_outcome outcome, uint64_t end)
{
	struct pending_call *pending = &thread->pending;

	pending->is_open = false;
	pending->call.outcome = outcome;
	pending->call.end = MAX(end, pending->call.start);
	if (pairer->shared->follows_descriptors)
		follow_files(pairer, thread);
	tracing_cost_add(&pairer->cost, pending->call.end - pending->call.start,
			 pending->holds_stack_cost && outcome == SYSCALL_PAIRED);
	sink_each(sink, pairer->sink)
		sink->add(sink, &pending->call, pairer->resolver);
}

/* Ends the thread's call, if it is in one, whose exit will never be seen. */
static inline void abandon(struct pairer *pairer, struct syscall_thread *thread)
{
	if (unlikely(thread->pending.is_open))
		yield(pairer, thread,
		      thread->pending.known->role == ROLE_EXIT ? SYSCALL_NEVER_RETURNS
							       : SYSCALL_NO_EXIT,
		      0);
}

/* Likewise, because observation of the thread ends at `time`, unless it ended on another CPU. */
static void cut_short(struct pairer *pairer, struct syscall_thread *thread, uint64_t time)
{
	const struct pending_call *pending = &thread->pending;

	if (pending->is_open && pending->expects_exit && !pairer->shared->pause.is_paused &&
	    pending->losses == pairer->shared->losses && pending->known->role != ROLE_EXIT &&
	    !pairer->shared->doubts.misses_cpus)
		yield(pairer, thread, SYSCALL_STILL_OPEN, time);
	abandon(pairer, thread);
}

void pairer_cut_all_short(struct pairer *pairer, uint64_t time)
{
	vec_each(thread, &pairer->shared->threads.by_index)
		if (*thread)
			cut_short(pairer, *thread, time);
}

static inline void begin(struct pairer *pairer, struct syscall_thread *thread,
			 const struct syscall_event *event, const struct sample *sample,
			 int32_t number)
{
	struct pending_call *pending = &thread->pending;
	struct syscall_call *call = &pending->call;

	pending->known = syscall_types_get(&pairer->shared->types, thread->process->is_32_bit,
					   number, event);
	pending->entries = pending->exits = 0;
	pending->losses = pairer->shared->losses;
	call->type = &pending->known->type;
	call->thread = sample->thread;
	call->comm = call->exit_comm = sample->comm;
	call->cpu = sample->record.cpu;
	call->start = sample->record.time;
	call->result = call->error = 0;
	call->fd = -1;
	call->file = NULL;
	call->stack = NULL;
	if (pairer->shared->has_strings) {
		memset(call->strings, 0, sizeof(call->strings));
		memset(call->files, 0, sizeof(call->files));
	}
}

/* They are copied, as the entry's batch may be gone by the exit. */
static void take_strings(struct pairer *pairer, struct syscall_thread *thread,
			 const struct syscall_event *event, struct bytes payload)
{
	struct pending_call *pending = &thread->pending;
	struct syscall_call *call = &pending->call;
	char *copy = memcpy(out_reserve(&pending->text, payload.size), payload.data, payload.size);

	payload.data = (const uint8_t *)copy;
	for (size_t i = 0; i < event->argument_count; i++) {
		const struct tp_field *field = event->strings[i];

		/* With no bytes, not even a NUL, the kernel could not read it. */
		if (!field || !tp_field_bytes(field, payload).size)
			continue;
		call->strings[i] = call->type->signature->arguments[i].kind == ARGUMENT_BUFFER
					   ? tp_field_bytes(field, payload)
					   : tp_field_string(field, payload);
	}
	syscall_resolve_path(call, directory_of(pairer, thread), pairer->shared->session->strings);
}

/* Once the open call has its arguments. */
static inline void enter_call(struct pairer *pairer, struct syscall_thread *thread)
{
	struct pending_call *pending = &thread->pending;

	if (pairer->shared->follows_descriptors)
		descriptors_enter(*descriptors_of(pairer, thread), pending->known->rule,
				  &pending->call);
	if (pending->known->role == ROLE_EXEC)
		__atomic_store_n(&thread->process->execing, thread, __ATOMIC_RELAXED);
}

static inline void open_call(struct pairer *pairer, struct syscall_thread *thread,
			     const struct syscall_event *event, const struct sample *sample,
			     int32_t number)
{
	struct pending_call *pending = &thread->pending;

	abandon(pairer, thread);
	begin(pairer, thread, event, sample, number);
	pending->is_open = true;
	pending->expects_exit = false;
	/* A child's table of descriptors goes by the arguments of clone. */
	if (!pairer->shared->ignores_arguments || pending->known->role == ROLE_FORK) {
		syscall_event_arguments(event, sample->record.raw, pending->call.arguments);
		pending->call.fd = syscall_descriptor(&pending->call);
	}
	enter_call(pairer, thread);
}

static inline bool is_intact(const struct pairer *pairer, const struct pending_call *pending)
{
	return pending->is_open && pending->losses == pairer->shared->losses;
}

static inline void on_entry(struct pairer *pairer, struct syscall_thread *thread,
			    const struct syscall_event *event, const struct sample *sample,
			    int32_t number)
{
	struct pending_call *pending = &thread->pending;
	bool is_second_telling = is_intact(pairer, pending) &&
				 !(pending->entries & event->source) &&
				 pending->call.type->number == number;

	if (!is_second_telling)
		open_call(pairer, thread, event, sample, number);
	/* What lies between two tellings is the cost of the first. */
	pending->call.start = sample->record.time;
	pending->holds_stack_cost = event->is_timed_before_stack;
	pending->entries |= event->source;
	pending->expects_exit |= event->has_exit;
	pending->call.stack = pending->call.stack ?: pairer->stack;
	if (event->has_strings && sample->record.raw.size)
		take_strings(pairer, thread, event, sample->record.raw);
	if (pairer->sink->entered && (!is_second_telling || event->source == SOURCE_RAW))
		pairer->sink->entered(pairer->sink, sample);
}

static inline bool is_exit_of(const struct pairer *pairer, const struct pending_call *pending,
			      int32_t number, int64_t result)
{
	if (!is_intact(pairer, pending))
		return false;
	return likely(pending->call.type->number == number) ||
	       pending->known->role == ROLE_SIGRETURN ||
	       (pending->known->role == ROLE_EXEC && result == 0);
}

/* A thread that calls exec takes over its leader's tid. */
static void follow_exec(struct pairer *pairer, struct syscall_thread *leader, uint64_t time)
{
	struct syscall_thread *execing = syscall_thread_replacing(leader);

	if (execing) {
		cut_short(pairer, leader, time);
		syscall_thread_replace(leader, execing);
	}
}

static inline void complete(struct pairer *pairer, struct syscall_thread *thread,
			    const struct syscall_event *event, const struct sample *sample,
			    int64_t result)
{
	struct pending_call *pending = &thread->pending;
	struct syscall_call *call = &pending->call;

	call->result = call->type->table->is_32_bit ? (int32_t)result : result;
	if (call->result < 0 && call->result >= -MAX_ERRNO &&
	    pending->known->role != ROLE_SIGRETURN)
		call->error = (int)-call->result;
	call->exit_comm = sample->comm;
	pending->exits = event->source;
	if (unlikely(call->cpu != sample->record.cpu) && call->cpu >= 0)
		sightings_add_leaver(pairer->sightings,
				     (struct leaver){ sample->record.time,
						      sample->record.time - call->start,
						      (uint32_t)call->cpu });
	if (unlikely(call->cpu < 0)) /* A snapshot tells of none. */
		call->cpu = sample->record.cpu;
	/* After exec the stack is another program's. */
	if (pending->known->role != ROLE_EXEC)
		call->stack = call->stack ?: pairer->stack;
	yield(pairer, thread, pending->is_open ? SYSCALL_PAIRED : SYSCALL_NO_ENTRY,
	      sample->record.time);
}

static void on_stray_exit(struct pairer *pairer, struct syscall_thread *thread,
			  const struct syscall_event *event, const struct sample *sample,
			  int32_t number, int64_t result)
{
	struct pending_call *pending = &thread->pending;
	enum syscall_role role =
		syscall_types_get(&pairer->shared->types, thread->process->is_32_bit, number, event)
			->role;

	if (pending->exits && !(pending->exits & event->source) &&
	    pending->losses == pairer->shared->losses &&
	    (pending->call.type->number == number || role == ROLE_EXEC)) {
		pending->exits |= event->source;
		return;
	}
	/* The exec's own record, which is in no concurrent batch, has mostly done this. */
	if (role == ROLE_EXEC && result == 0 && !pairer->is_concurrent) {
		follow_exec(pairer, thread, sample->record.time);
		if (is_exit_of(pairer, pending, number, result)) {
			complete(pairer, thread, event, sample, result);
			return;
		}
	}
	abandon(pairer, thread);
	/* A child's first return is no call, and without a number there is nothing to show. */
	if ((role == ROLE_FORK && result == 0) || number < 0)
		return;
	begin(pairer, thread, event, sample, number);
	memset(pending->call.arguments, 0, sizeof(pending->call.arguments));
	complete(pairer, thread, event, sample, result);
}

static inline void on_sample(struct pairer *pairer, const struct sample *sample)
{
	const struct syscall_event *event = &pairer->shared->events[sample->record.event->index];
	struct syscall_sink *sink = pairer->sink;
	bool is_passed_on = pairer->shared->is_passed_on[sample->record.event->index];

	/* On a CPU that is not watched, it may have left its call and entered another. */
	if (unlikely(sample->record.event == pairer->shared->doubts.arrivals))
		abandon(pairer, syscall_threads_get(&pairer->shared->threads, sample->thread));
	if (event->side == NOT_A_SYSCALL && !is_passed_on)
		return;
	if (unlikely(sink->first_time == NO_TIME) && sink == pairer->shared->sink)
		sink->first_time = sample->record.time;
	if (is_passed_on)
		sink->add_sample(sink, sample, pairer->resolver);
	if (event->side == NOT_A_SYSCALL)
		return;

	struct syscall_thread *thread =
		syscall_threads_get(&pairer->shared->threads, sample->thread);
	int32_t number = (int32_t)tp_field_integer(event->number, sample->record.raw);

	sightings_add_sample(pairer->sightings, &sample->record);
	if (event->side == SYSCALL_ENTRY) {
		on_entry(pairer, thread, event, sample, number);
		return;
	}

	int64_t result = (int64_t)tp_field_integer(event->result, sample->record.raw);

	if (likely(is_exit_of(pairer, &thread->pending, number, result)))
		complete(pairer, thread, event, sample, result);
	else
		on_stray_exit(pairer, thread, event, sample, number, result);
}

static void on_task_record(struct pairer *pairer, const struct sample *side)
{
	const struct record *record = &side->record;
	struct syscall_thread *thread = syscall_threads_get(&pairer->shared->threads, side->thread);
	uint64_t time = record->time == NO_TIME ? 0 : record->time;

	if (record->type == PERF_RECORD_EXIT) {
		cut_short(pairer, thread, time);
		syscall_thread_exit(thread, side->thread->pid == side->thread->tid);
	} else if (record_comm(record).is_exec) {
		follow_exec(pairer, thread, time);
		syscall_thread_exec(thread);
		thread->process->exec_time = time;
	}
}

static void announce_blocked(struct pairer *pairer, struct syscall_call *call)
{
	struct syscall_sink *sink = pairer->shared->sink;

	call->outcome = SYSCALL_BLOCKED;
	call->end = call->start;
	if (sink->first_time == NO_TIME)
		sink->first_time = call->start;
	if (sink->add_blocked)
		sink->add_blocked(sink, call);
}

/* Starts the calls that were blocked before the file did, at its first time. */
static NEVER_INLINE void date_blocked_calls(struct pairer *pairer, const struct batch *batch,
					    const struct sample *next)
{
	const struct sample *end = batch->samples + batch->count;

	while (next < end && (!next->record.time || next->record.time == NO_TIME))
		next++;
	if (next == end)
		return;
	vec_each(thread, &pairer->shared->undated) {
		(*thread)->pending.call.start = next->record.time;
		announce_blocked(pairer, &(*thread)->pending.call);
	}
	pairer->shared->undated.count = 0;
}

static void take_snapshot_paths(struct pairer *pairer, struct syscall_thread *thread,
				const struct snapshot_record *snapshot)
{
	struct strpool *strings = pairer->shared->session->strings;
	struct syscall_call *call = &thread->pending.call;

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		const char *path = snapshot->paths[i];

		if (*path)
			call->strings[i] =
				(struct bytes){ (const uint8_t *)strpool_add(strings, path),
						strlen(path) };
	}
	syscall_resolve_path(call, directory_of(pairer, thread), strings);
}

/* It stands in for the entry of a call that the thread was in when the recorder attached. */
static void on_snapshot(struct pairer *pairer, const struct sample *side,
			const struct snapshot_record *snapshot)
{
	struct syscall_pairing *pairing = pairer->shared;
	struct syscall_thread *thread = syscall_threads_get(&pairing->threads, side->thread);
	struct pending_call *pending = &thread->pending;
	struct syscall_call *call = &pending->call;
	const struct blocked_call *blocked = &snapshot->facts.call;

	/* A sink that is told of entries needs their samples. */
	if (blocked->number < 0 || pairing->sink->entered ||
	    (pending->known && pending->losses == pairing->losses))
		return;
	abandon(pairer, thread);
	begin(pairer, thread, &(struct syscall_event){ 0 }, side, (int32_t)blocked->number);
	if (!syscall_is_recorded(pairing->session->header, call->type->name))
		return;
	pending->is_open = pending->expects_exit = true;
	pending->entries = SOURCE_RAW | SOURCE_NAMED;
	/* A file that repeats the record starts later than the recorder did. */
	if (!side->record.time)
		vec_push(&pairing->undated, thread);
	else if (!pairing->losses)
		call->start = MIN(snapshot->facts.watched_since, call->start);
	call->cpu = -1;
	memcpy(call->arguments, blocked->arguments, sizeof(call->arguments));
	call->fd = syscall_descriptor(call);
	if (pairing->consumer.work)
		call->stack = snapshot_user_stack(pairer->resolver, side, snapshot);
	enter_call(pairer, thread);
	if (pairing->has_strings)
		take_snapshot_paths(pairer, thread, snapshot);
	if (side->record.time)
		announce_blocked(pairer, call);
}

/* The thread entered a call before this file of a series began. */
static void on_earlier_call(struct pairer *pairer, const struct sample *side)
{
	struct syscall_pairing *pairing = pairer->shared;
	struct sample entry = *side;

	if (pairing->sink->entered ||
	    !record_earlier_call(&side->record, pairing->session->header, &entry.record))
		return;

	const struct syscall_event *event = &pairing->events[entry.record.event->index];
	struct syscall_thread *thread = syscall_threads_get(&pairing->threads, side->thread);

	if (event->side != SYSCALL_ENTRY || thread->pending.is_open)
		return;
	pairer->stack = pairing->consumer.work && event->has_stacks
				? resolver_user_stack(pairer->resolver, &entry)
				: NULL;
	on_entry(pairer, thread, event, &entry,
		 (int32_t)tp_field_integer(event->number, entry.record.raw));
	pairer->stack = NULL;
	vec_push(&pairing->undated, thread);
}

static void on_loss(struct pairer *pairer, const struct record *lost)
{
	pairer->shared->losses++;
	pairer->shared->loss_time = lost->time;
	syscall_doubts_see_loss(&pairer->shared->doubts, lost);
}

static void on_descriptors(struct pairer *pairer, const struct sample *side)
{
	struct syscall_thread *thread = syscall_threads_get(&pairer->shared->threads, side->thread);

	if (pairer->shared->follows_descriptors)
		descriptors_take_told(*descriptors_of(pairer, thread), &side->record,
				      MAX(pairer->shared->loss_time, thread->process->exec_time),
				      pairer->shared->session->strings);
}

static bool is_of_calls(const void *events, const struct event *event)
{
	return ((const struct syscall_event *)events)[event->index].side != NOT_A_SYSCALL;
}

/* Observation ends where a pause begins, and nothing is paired across any part of one. */
static void follow_pause(struct pairer *pairer, const struct record *record)
{
	struct syscall_pairing *pairing = pairer->shared;
	struct pause_state pause = pairing->pause;
	enum pause_change change = pause_follow(&pause, pairing->session->header, record,
						is_of_calls, pairing->events);

	if (change == PAUSE_BEGINS)
		pairer_cut_all_short(pairer, record->time);
	pairing->pause = pause;
	pairing->losses += change != PAUSE_NONE;
}

static void on_side_record(struct pairer *pairer, const struct sample *side)
{
	uint32_t type = side->record.type;
	struct snapshot_record snapshot;

	if (type == PERF_RECORD_READ)
		follow_pause(pairer, &side->record);
	if (type == PERF_RECORD_LOST)
		on_loss(pairer, &side->record);
	else if (type == PERF_RECORD_READ && side->record.misc == MISC_DESCRIPTORS && side->thread)
		on_descriptors(pairer, side);
	else if (is_mmap_type(type))
		syscall_threads_map(&pairer->shared->threads, &side->record);
	else if (type == PERF_RECORD_FORK && side->thread)
		syscall_threads_fork(&pairer->shared->threads, side);
	else if ((type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT) && side->thread)
		on_task_record(pairer, side);
	else if (side->thread && record_snapshot(&side->record, &snapshot))
		on_snapshot(pairer, side, &snapshot);
	else if (side->thread && type == PERF_RECORD_READ)
		on_earlier_call(pairer, side);
}

static inline void on_record(struct pairer *pairer, const struct batch *batch,
			     const struct sample *at)
{
	if (likely(at->record.type == PERF_RECORD_SAMPLE)) {
		on_sample(pairer, at);
		return;
	}
	on_side_record(pairer, at);
	if (unlikely(pairer->shared->undated.count))
		date_blocked_calls(pairer, batch, at);
}

void pairer_take_batch(struct pairer *pairer, const struct batch *batch,
		       const struct stack *const *stacks)
{
	if (unlikely(pairer->shared->undated.count))
		date_blocked_calls(pairer, batch, batch->samples);
	batch_each(at, batch) {
		if (stacks)
			pairer->stack = stacks[at - batch->samples];
		on_record(pairer, batch, at);
	}
}

void pairer_take_record(struct pairer *pairer, const struct batch *batch, const struct sample *at)
{
	if (unlikely(pairer->shared->undated.count))
		date_blocked_calls(pairer, batch, at);
	on_record(pairer, batch, at);
}

const struct syscall_call *pairer_latest_call(struct pairer *pairer, const struct thread *of)
{
	struct syscall_pairing *pairing = pairer->shared;
	struct syscall_thread *thread = syscall_threads_get(&pairing->threads, of);
	struct pending_call *pending = &thread->pending;

	if (!pending->is_open)
		return pending->known && syscall_has_length(&pending->call) ? &pending->call : NULL;
	if (!is_intact(pairer, pending) || !pending->expects_exit)
		return NULL;
	if (pairing->follows_descriptors)
		descriptors_name_late(*descriptors_of(pairer, thread), &pending->call);
	pending->call.outcome = SYSCALL_BLOCKED;
	return &pending->call;
}
