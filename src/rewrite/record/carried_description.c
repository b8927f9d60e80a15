/* Writes a carried state as the records that a file starts with. */
#include "format/series_records.h"
#include "rewrite/record/carried_tasks.h"

/* By process, and each one's leader first. */
static int compare_threads(const void *first, const void *second)
{
	const struct target_thread *a = &(*(struct carried_thread *const *)first)->task;
	const struct target_thread *b = &(*(struct carried_thread *const *)second)->task;

	return ORDER(a->pid, b->pid)			    ?:
	       ORDER(a->tid != a->pid, b->tid != b->pid) ?:
							       ORDER(a->tid, b->tid);
}

/* The records of a process start with a pid and a tid, which an heir makes its own. */
static void repeat(const struct carried_state *state, const struct kept_record *record,
		   const struct carried_process *owner, struct outbuf *out)
{
	out_bytes(out, record->header, record->header->size);

	struct comm_head *copy = (void *)(out->data + out->size - record->header->size);
	struct record_stamp *stamp =
		(struct record_stamp *)record_stamp_of(state->times, &copy->header);

	stamp->time = 0;
	if (owner && owner != &state->kernel)
		stamp->pid = stamp->tid = copy->pid = copy->tid = owner->pid;
}

static int compare_kept(const void *first, const void *second)
{
	const struct kept_record *a = *(void *const *)first, *b = *(void *const *)second;

	return ORDER(a->serial, b->serial);
}

/* `thread` is NULL for those of a process. */
static void repeat_states(const struct carried_state *state, const struct carried_process *process,
			  const struct carried_thread *thread, struct outbuf *out)
{
	VEC(const struct kept_record *) records = { 0 };

	intmap_each(slot, thread ? &thread->states : &process->states) {
		const struct kept_record *record = slot->value;

		if (!thread || !header_is_state(record->header) ||
		    state_head_of(record->header)->scope != STATE_OF_WAIT ||
		    (MAX(thread->ran_at, state->blind_at) <= record->time && !thread->ended_at))
			vec_push(&records, record);
	}
	vec_sort(&records, compare_kept);
	vec_each(record, &records)
		repeat(state, *record, thread ? NULL : process, out);
	vec_free(&records);
}

static void describe_carried_process(const struct carried_state *state,
				     const struct carried_process *process, struct outbuf *out)
{
	vec_each(map, &process->maps)
		repeat(state, map->record, process, out);
	repeat_states(state, process, NULL, out);
}

static void describe_carried_thread(const struct carried_state *state,
				    const struct carried_thread *thread, struct outbuf *out)
{
	uint32_t pid = thread->process->pid, tid = (uint32_t)thread->task.tid;
	uint32_t parent = pid == tid ? thread->process->parent : pid;
	const struct task_head fork = {
		{ PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC }, pid, parent, tid, parent
	};

	if (parent)
		side_record(out, &fork, sizeof(fork), NULL, state->times->sample_type,
			    &(struct trailer){ 0 });
	describe_thread(out, &thread->task, state->times->sample_type);
}

/* Wraps the sample that began, at `time`, what the thread is still doing. */
static void describe_unfinished(const struct carried_state *state,
				const struct carried_thread *thread, uint16_t kind,
				const struct outbuf *sample, uint64_t time, struct outbuf *out)
{
	const size_t room = LARGEST_RECORD - sizeof(struct state_head) - sizeof(struct trailer);

	if (!sample->size || sample->size > room || thread->ended_at || time <= state->blind_at)
		return;

	const struct state_head head = { { PERF_RECORD_READ, kind | MISC_STATE },
					 thread->process->pid,
					 (uint32_t)thread->task.tid,
					 .version = SERIES_RECORD_VERSION,
					 .scope = STATE_OF_WAIT,
					 .key = sample_id_of((const void *)sample->data) };
	scoped(outbuf_free) struct outbuf body = { 0 };

	out_bytes(&body, &head, sizeof(head));
	out_bytes(&body, sample->data, sample->size);
	side_record(out, body.data, body.size, NULL, state->times->sample_type,
		    &(struct trailer){ head.pid, head.tid });
}

void carried_state_describe(const struct carried_state *state, struct outbuf *out)
{
	carried_thread_list threads = list_threads(state);
	const struct carried_process *described = NULL;

	describe_carried_process(state, &state->kernel, out);
	vec_sort(&threads, compare_threads);
	vec_each(item, &threads) {
		const struct carried_thread *thread = *item;

		if (*thread->task.comm)
			describe_carried_thread(state, thread, out);
		if (thread->process != described)
			describe_carried_process(state, described = thread->process, out);
		repeat_states(state, thread->process, thread, out);
		describe_unfinished(state, thread, MISC_EARLIER_CALL, &thread->entry,
				    thread->called_at, out);
		describe_unfinished(state, thread, MISC_EARLIER_WAIT, &thread->departure,
				    thread->ran_at, out);
	}
	vec_free(&threads);
}

void carried_state_mark_watched(const struct carried_state *state, uint64_t time,
				struct outbuf *out)
{
	const uint64_t sample_type = state->times->sample_type;

	intmap_each(slot, &state->threads) {
		const struct carried_thread *thread = slot->value;
		const uint32_t pid = (uint32_t)thread->task.pid, tid = (uint32_t)thread->task.tid;
		const struct trailer trailer = { pid, tid, .time = time };
		const struct comm_head mark = { { PERF_RECORD_COMM, MISC_WATCH_MARK }, pid, tid };
		const struct schedstat_head reading = { { PERF_RECORD_READ, MISC_SCHEDSTAT },
							pid,
							tid,
							.version = SCHEDSTAT_VERSION,
							.reading = thread->reading };

		if (!thread->is_watched || (thread->ended_at && thread->ended_at < time))
			continue;
		side_record(out, &mark, sizeof(mark), thread->task.comm, sample_type, &trailer);
		if (thread->has_reading)
			side_record(out, &reading, sizeof(reading), NULL, sample_type, &trailer);
	}
}
