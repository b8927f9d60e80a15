#include "model/arguments.h"
#include "query/tables/filler.h"

struct seen_thread {
	const struct thread *thread;
	int32_t parent_tid; /* 0 if its start was not seen */
};

struct thread_rows {
	struct consumer consumer;
	struct filler *filler;
	VEC(struct seen_thread) seen; /* by index, with gaps */
};

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	       is_switch_type(type);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct thread_rows *self = container_of(consumer, struct thread_rows, consumer);

	batch_each(at, batch) {
		uint32_t type = at->record.type;

		if (!at->thread || (type != PERF_RECORD_SAMPLE && !wants_record(consumer, type)))
			continue;
		vec_extend(&self->seen, (size_t)at->thread->index + 1);

		struct seen_thread *seen = &self->seen.items[at->thread->index];

		seen->thread = at->thread;
		if (type == PERF_RECORD_FORK)
			seen->parent_tid = record_task(&at->record).parent_tid;
	}
	return NULL;
}

static struct error *finish(struct consumer *consumer)
{
	struct thread_rows *self = container_of(consumer, struct thread_rows, consumer);
	struct filler *filler = self->filler;
	struct sql_table *table = filler_table(filler, TABLE_THREADS);

	vec_each(seen, &self->seen) {
		const struct thread *thread = seen->thread;

		if (!thread)
			continue;

		const struct known_thread *known = filler_thread(filler, thread, thread->last_comm);

		row_set_text(table, COLUMN_RECORDING, filler->recording);
		row_set_text(table, THREAD_ID, known->id);
		row_set_natural(table, THREAD_PID, thread->pid);
		row_set_natural(table, THREAD_TID, thread->tid);
		row_set_text(table, THREAD_COMM, known->comm);
		row_set_natural(table, THREAD_PARENT_TID, seen->parent_tid ?: -1);
		row_set_time(table, THREAD_FORK_TIME, thread->fork_time ?: NO_TIME);
		row_set_time(table, THREAD_EXIT_TIME, thread->exit_time ?: NO_TIME);
		row_set_name(filler, table, THREAD_ARGUMENTS,
			     filler->tables->hides_arguments ? NULL
							     : thread_last_arguments(thread));
		row_end(table);
	}
	return NULL;
}

static void free_rows(struct consumer *consumer)
{
	vec_free(&container_of(consumer, struct thread_rows, consumer)->seen);
	free(consumer);
}

struct consumer *fill_threads(struct filler *filler)
{
	const struct thread_rows self = {
		{ .needs = needs_every_sample,
		  .wants_record = wants_record,
		  .consume = consume,
		  .finish = finish,
		  .free = free_rows },
		filler,
	};

	return filler_table(filler, TABLE_THREADS)->is_wanted ? xmemdup(&self, sizeof(self)) : NULL;
}
