#include "rewrite/record/carried_state.h"

#include <errno.h>
#include <sched.h>

#include "format/pause_record.h"
#include "rewrite/record/carried_tasks.h"

/* The kernel samples a thread on its way out, after the record of its exit. */
#define LINGERING_TIME (100 * NS_PER_MS)

static bool samples_each(const struct live_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->sample_type & PERF_SAMPLE_IDENTIFIER && !attr->freq &&
	       attr->sample_period == 1;
}

static bool is_switch(const struct live_event *event)
{
	return event->tracepoint ? !strcmp(event->tracepoint, "sched:sched_switch")
				 : event->attr.type == PERF_TYPE_SOFTWARE &&
					   event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static void add_ids(struct intmap *ids, const struct live_event *event)
{
	vec_each(handle, &event->handles)
		if (handle->fd >= 0)
			intmap_put(ids, handle->id, (void *)event);
}

static const struct live_event *listed_tracepoint(const struct recorded_events *events,
						  const char *name)
{
	const struct live_event *all = events->sampling.all.items;

	for (const struct live_event *event = all; event < all + events->listed; event++)
		if (event->tracepoint && !strcmp(event->tracepoint, name) && samples_each(event))
			return event;
	return NULL;
}

struct carried_state *carried_state_new(const struct record_times *times,
					const struct recorded_events *events)
{
	struct carried_state *state = xmalloc(sizeof(*state));

	*state = (struct carried_state){ times, events, .kernel.pid = (uint32_t)HOST_PID,
					 .next_end = UINT64_MAX };
	vec_each(event, &events->sampling.all)
		if (samples_each(event) && is_switch(event))
			add_ids(&state->switch_ids, event);

	const struct live_event *exits = listed_tracepoint(events, "raw_syscalls:sys_exit");

	state->entries = listed_tracepoint(events, "raw_syscalls:sys_enter");
	if (state->entries && exits) {
		add_ids(&state->call_ids, state->entries);
		add_ids(&state->call_ids, exits);
	}
	return state;
}

static struct kept_record *keep(struct carried_state *state, const struct perf_event_header *header,
				uint64_t time)
{
	struct kept_record *record = xmalloc(sizeof(*record) + header->size);

	record->users = 1;
	record->time = time;
	record->serial = state->serial++;
	memcpy(record->header, header, header->size);
	return record;
}

static void let_go(struct kept_record *record)
{
	if (record && !--record->users)
		free(record);
}

static void free_states(struct intmap *states)
{
	intmap_each(slot, states)
		let_go(slot->value);
	intmap_free(states);
}

static void forget_maps(struct carried_process *process)
{
	vec_each(map, &process->maps)
		let_go(map->record);
	vec_free(&process->maps);
}

static void empty_process(struct carried_process *process)
{
	forget_maps(process);
	free_states(&process->states);
}

static void forget_thread(struct carried_state *state, struct carried_thread *thread)
{
	struct carried_process *process = thread->process;

	if (!--process->thread_count) {
		empty_process(process);
		free(intmap_remove(&state->processes, process->pid));
	}
	free_states(&thread->states);
	outbuf_free(&thread->departure);
	outbuf_free(&thread->entry);
	free(intmap_remove(&state->threads, (uint32_t)thread->task.tid));
}

void carried_state_free(struct carried_state *state)
{
	if (!state)
		return;

	carried_thread_list threads = list_threads(state);

	vec_each(thread, &threads)
		forget_thread(state, *thread);
	vec_free(&threads);
	empty_process(&state->kernel);
	intmap_free(&state->processes);
	intmap_free(&state->threads);
	intmap_free(&state->switch_ids);
	intmap_free(&state->call_ids);
	outbuf_free(&state->pending);
	vec_free(&state->pending_order);
	free(state);
}

/* NULL for the idle thread, and for one that has no number here. */
static struct carried_thread *thread_of(struct carried_state *state, uint32_t pid, uint32_t tid)
{
	if ((int32_t)pid <= 0 || (int32_t)tid <= 0)
		return NULL;

	struct carried_thread *thread = intmap_get(&state->threads, tid);

	if (thread && thread->process->pid == pid)
		return thread;
	if (thread)
		forget_thread(state, thread);

	struct carried_process *process = intmap_get(&state->processes, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		intmap_put(&state->processes, pid, process);
	}
	process->thread_count++;
	thread = xmalloc(sizeof(*thread));
	*thread = (struct carried_thread){ { (pid_t)pid, (pid_t)tid }, process };
	intmap_put(&state->threads, tid, thread);
	return thread;
}

static struct carried_process *process_of(struct carried_state *state, uint32_t pid)
{
	struct carried_process *process =
		pid == state->kernel.pid ? &state->kernel : intmap_get(&state->processes, pid);
	struct carried_thread *leader = process ? NULL : thread_of(state, pid, pid);

	return leader ? leader->process : process;
}

static void end_thread(struct carried_state *state, struct carried_thread *thread, uint64_t time)
{
	thread->ended_at = time;
	state->next_end = MIN(state->next_end, time);
}

static void apply_map(struct carried_state *state, const struct perf_event_header *header)
{
	/* The two kinds of record start alike. */
	const struct mmap2_head *head = container_of(header, const struct mmap2_head, header);
	struct carried_process *process = process_of(state, head->pid);
	uint64_t end = head->start + MIN(head->size, UINT64_MAX - head->start);
	size_t left = 0;

	if (!process)
		return;
	vec_each(map, &process->maps) {
		if (map->start >= head->start && map->end <= end)
			let_go(map->record);
		else
			process->maps.items[left++] = *map;
	}
	process->maps.count = left;
	vec_push(&process->maps, (struct kept_map){ head->start, end, keep(state, header, 0) });
}

static void inherit(struct carried_process *child, const struct carried_process *parent)
{
	vec_each(map, &parent->maps) {
		map->record->users++;
		vec_push(&child->maps, *map);
	}
	intmap_each(slot, &parent->states) {
		struct kept_record *record = slot->value;

		if (state_head_of(record->header)->flags & STATE_INHERITED) {
			record->users++;
			let_go(intmap_put(&child->states, slot->key, record));
		}
	}
}

static void apply_fork(struct carried_state *state, const struct task_head *fork)
{
	struct carried_thread *child = thread_of(state, fork->pid, fork->tid);

	if (!child)
		return;
	if (fork->pid == fork->tid)
		child->process->parent = fork->parent_pid;
	if (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC) /* It was running already. */
		return;

	const struct carried_thread *parent = intmap_get(&state->threads, fork->parent_tid);

	free_states(&child->states);
	child->ended_at = 0;
	child->has_reading = false;
	child->is_watched = state->events->target.inherit;
	if (fork->pid == fork->tid)
		empty_process(child->process);
	if (!parent || parent == child)
		return;
	memcpy(child->task.comm, parent->task.comm, sizeof(child->task.comm));
	if (parent->process != child->process)
		inherit(child->process, parent->process);
}

/* The thread that calls exec takes the leader's number, and so has no exit of its own. */
static void apply_exec(struct carried_state *state, struct carried_thread *thread, uint64_t time)
{
	struct carried_process *process = thread->process;
	struct intmap lasting = { 0 };

	forget_maps(process);
	intmap_each(slot, &process->states) {
		struct kept_record *record = slot->value;

		if (state_head_of(record->header)->scope == STATE_OF_PROCESS)
			intmap_put(&lasting, slot->key, record);
		else
			let_go(record);
	}
	intmap_free(&process->states);
	process->states = lasting;
	if (process->thread_count > 1)
		intmap_each(slot, &state->threads)
			if (((struct carried_thread *)slot->value)->process == process)
				end_thread(state, slot->value, time);
	thread->ended_at = 0;
	thread->is_watched = true;
}

static void apply_comm(struct carried_state *state, const struct comm_head *comm, uint64_t time)
{
	struct carried_thread *thread = thread_of(state, comm->pid, comm->tid);

	if (!thread)
		return;
	memset(thread->task.comm, 0, sizeof(thread->task.comm));
	memcpy(thread->task.comm, comm + 1,
	       strnlen((const char *)(comm + 1), sizeof(thread->task.comm) - 1));
	thread->is_watched |= comm->header.misc == MISC_WATCH_MARK;
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		apply_exec(state, thread, time);
}

static uint64_t state_key(const struct perf_event_header *header, uint64_t key)
{
	uint64_t kind = header->type == PERF_RECORD_READ ? header->misc : header->type;

	return hash_mix(hash_mix(0, kind), key);
}

static void set_state(struct carried_state *state, struct intmap *states,
		      const struct perf_event_header *header, uint64_t key, uint64_t time,
		      bool has_ended)
{
	key = state_key(header, key);
	let_go(has_ended ? intmap_remove(states, key)
			 : intmap_put(states, key, keep(state, header, time)));
}

static struct intmap *states_for(struct carried_state *state, const struct state_head *head)
{
	if (head->scope == STATE_OF_RECORDING)
		return &state->kernel.states;
	if (head->scope == STATE_OF_PROGRAM || head->scope == STATE_OF_PROCESS) {
		struct carried_process *process = process_of(state, head->pid);

		return process ? &process->states : NULL;
	}

	struct carried_thread *thread = thread_of(state, head->pid, head->tid);

	return thread ? &thread->states : NULL;
}

static void apply_own_record(struct carried_state *state, const struct perf_event_header *header,
			     uint64_t time)
{
	if (header_is_state(header)) {
		const struct state_head *head = state_head_of(header);
		struct intmap *states = states_for(state, head);

		if (states)
			set_state(state, states, header, head->key, time,
				  head->flags & STATE_ENDED);
	} else if (header->misc == MISC_SCHEDSTAT && !time) {
		set_state(state, &state->kernel.states, header, 0, 0, false);
	} else if (header->misc == MISC_SCHEDSTAT) {
		const struct schedstat_head *head =
			container_of(header, const struct schedstat_head, header);
		struct carried_thread *thread = intmap_get(&state->threads, head->tid);

		if (thread) {
			thread->reading.run_delay = head->reading.run_delay;
			thread->has_reading = true;
		}
	}
}

/* Both start with their key: an address, or an id. */
static void apply_kernel_object(struct carried_state *state, const struct perf_event_header *header)
{
	const struct {
		uint64_t key;
		uint32_t size;
		uint16_t type, flags;
	} *body = (const void *)(header + 1);

	set_state(state, &state->kernel.states, header, body->key, 0,
		  header->type == PERF_RECORD_KSYMBOL &&
			  body->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

static void apply(struct carried_state *state, const struct perf_event_header *header,
		  uint64_t time)
{
	if (header->type == PERF_RECORD_LOST ||
	    (header->type == PERF_RECORD_READ && header->misc == (MISC_PAUSE | MISC_STATE)))
		state->blind_at = MAX(state->blind_at, time);
	if (is_mmap_type(header->type)) {
		apply_map(state, header);
	} else if (header->type == PERF_RECORD_COMM) {
		apply_comm(state, container_of(header, const struct comm_head, header), time);
	} else if (header->type == PERF_RECORD_FORK) {
		apply_fork(state, container_of(header, const struct task_head, header));
	} else if (header->type == PERF_RECORD_EXIT) {
		struct carried_thread *thread = intmap_get(
			&state->threads, container_of(header, const struct task_head, header)->tid);

		if (thread)
			end_thread(state, thread, time);
	} else if (header->type == PERF_RECORD_NAMESPACES) {
		const struct comm_head *task = container_of(header, const struct comm_head, header);
		struct carried_thread *thread = thread_of(state, task->pid, task->tid);

		if (thread)
			set_state(state, &thread->states, header, 0, time, false);
	} else if (header->type == PERF_RECORD_READ) {
		apply_own_record(state, header, time);
	} else if (header->type == PERF_RECORD_KSYMBOL || header->type == PERF_RECORD_CGROUP) {
		apply_kernel_object(state, header);
	}
}

static void see_call(const struct carried_state *state, struct carried_thread *thread,
		     const struct perf_event_header *sample, uint64_t time)
{
	const struct live_event *event = intmap_get(&state->call_ids, sample_id_of(sample));

	if (!event || time < thread->called_at)
		return;
	thread->called_at = time;
	thread->entry.size = 0;
	if (event == state->entries)
		out_bytes(&thread->entry, sample, sample->size);
}

static void see_running(struct carried_state *state, const struct perf_event_header *header,
			const struct record_stamp *stamp)
{
	/* One that is not known yet may be about to be. */
	struct carried_thread *thread =
		intmap_get(&state->threads, stamp->tid) ?: thread_of(state, stamp->pid, stamp->tid);

	if (thread && header->type == PERF_RECORD_SAMPLE)
		see_call(state, thread, header, stamp->time);
	if (!thread || stamp->time < thread->ran_at)
		return;
	thread->ran_at = stamp->time;
	thread->departure.size = 0;
	if (header->type == PERF_RECORD_SAMPLE &&
	    intmap_get(&state->switch_ids, sample_id_of(header)))
		out_bytes(&thread->departure, header, header->size);
}

void carried_state_add(struct carried_state *state, const struct perf_event_header *header)
{
	const struct record_stamp *stamp = record_stamp_of(state->times, header);

	if (header->type == PERF_RECORD_SAMPLE || is_switch_type(header->type)) {
		if (header->type == PERF_RECORD_SAMPLE ||
		    !(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
			see_running(state, header, stamp);
		return;
	}
	vec_push(&state->pending_order,
		 (struct pending_record){ stamp->time, state->pending.size });
	out_bytes(&state->pending, header, header->size);
}

static int compare_pending(const void *first, const void *second)
{
	const struct pending_record *a = first, *b = second;

	return ORDER(a->time, b->time) ?: ORDER(a->offset, b->offset);
}

static void forget_ended(struct carried_state *state, uint64_t before)
{
	carried_thread_list threads = list_threads(state);

	state->next_end = UINT64_MAX;
	vec_each(thread, &threads) {
		if ((*thread)->ended_at >= before)
			end_thread(state, *thread, (*thread)->ended_at);
		else if ((*thread)->ended_at)
			forget_thread(state, *thread);
	}
	vec_free(&threads);
}

void carried_state_advance(struct carried_state *state, uint64_t time)
{
	vec_sort(&state->pending_order, compare_pending);
	vec_each(record, &state->pending_order)
		apply(state, (const void *)(state->pending.data + record->offset), record->time);
	state->pending.size = state->pending_order.count = 0;
	if (time > LINGERING_TIME && state->next_end < time - LINGERING_TIME)
		forget_ended(state, time - LINGERING_TIME);
}

void carried_state_find_gone(struct carried_state *state)
{
	intmap_each(slot, &state->threads) {
		struct carried_thread *thread = slot->value;

		if (!thread->ended_at && sched_getscheduler(thread->task.tid) < 0 && errno == ESRCH)
			end_thread(state, thread, recorded_time_now(state->events));
	}
}
