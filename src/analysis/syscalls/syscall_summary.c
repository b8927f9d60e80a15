#include "analysis/syscalls/syscall_summary.h"

static inline struct syscall_statistics *row_of(struct thread_syscalls *thread, uint64_t type,
						const char *name)
{
	struct syscall_statistics *row = intmap_get(&thread->by_type, type);

	if (unlikely(!row)) {
		row = xcalloc(1, sizeof(*row));
		row->name = name;
		intmap_put(&thread->by_type, type, row);
		vec_push(&thread->rows, row);
	}
	return row;
}

static void count_errors(struct syscall_statistics *row, struct errno_count more)
{
	row->errors += more.count;
	vec_each(known, &row->errnos) {
		if (known->error == more.error) {
			known->count += more.count;
			return;
		}
	}
	vec_push(&row->errnos, more);
}

void syscall_summary_add(struct syscall_summary *summary, const struct syscall_call *call)
{
	vec_extend(&summary->threads, (size_t)call->thread->index + 1);

	struct thread_syscalls *thread = &summary->threads.items[call->thread->index];

	thread->thread = call->thread;
	thread->events += call->outcome == SYSCALL_PAIRED ? 2 : 1;
	if (call->outcome == SYSCALL_NEVER_RETURNS)
		return;

	struct syscall_statistics *row = row_of(thread, call->type->index, call->type->name);

	if (likely(call->outcome == SYSCALL_PAIRED)) {
		latency_add(&row->latency, call->end - call->start);
		if (call->error)
			count_errors(row, (struct errno_count){ call->error, 1 });
		return;
	}
	row->no_entry += call->outcome == SYSCALL_NO_ENTRY;
	row->no_exit += call->outcome == SYSCALL_NO_EXIT;
	row->still_open += call->outcome == SYSCALL_STILL_OPEN;
	row->open_time += call->end - call->start;
}

static void merge_thread(struct thread_syscalls *all, const struct thread_syscalls *thread)
{
	all->events += thread->events;
	intmap_each(slot, &thread->by_type) {
		const struct syscall_statistics *more = slot->value;
		struct syscall_statistics *row = row_of(all, slot->key, more->name);

		latency_merge(&row->latency, &more->latency);
		vec_each(error, &more->errnos)
			count_errors(row, *error);
		row->no_entry += more->no_entry;
		row->no_exit += more->no_exit;
		row->still_open += more->still_open;
		row->open_time += more->open_time;
	}
}

void syscall_summary_merge(struct syscall_summary *summary, const struct syscall_summary *more)
{
	vec_extend(&summary->threads, more->threads.count);
	for (size_t i = 0; i < more->threads.count; i++) {
		struct thread_syscalls *thread = &summary->threads.items[i];

		thread->thread = thread->thread ?: more->threads.items[i].thread;
		merge_thread(thread, &more->threads.items[i]);
	}
}

static int compare_errnos(const void *a, const void *b)
{
	return ORDER(((const struct errno_count *)a)->error,
		     ((const struct errno_count *)b)->error);
}

static int compare_rows(const void *left, const void *right)
{
	const struct syscall_statistics *a = *(struct syscall_statistics *const *)left;
	const struct syscall_statistics *b = *(struct syscall_statistics *const *)right;

	return ORDER(b->latency.total, a->latency.total) ?: strcmp(a->name, b->name);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = ((const struct thread_syscalls *)left)->thread;
	const struct thread *b = ((const struct thread_syscalls *)right)->thread;

	return ORDER(a->pid, b->pid) ?: ORDER(a->tid, b->tid) ?: ORDER(a->index, b->index);
}

static void sort_rows(struct thread_syscalls *thread)
{
	vec_sort(&thread->rows, compare_rows);
	vec_each(row, &thread->rows)
		vec_sort(&(*row)->errnos, compare_errnos);
}

void syscall_summary_finish(struct syscall_summary *summary)
{
	size_t kept = 0;

	vec_each(thread, &summary->threads) {
		if (!thread->thread)
			continue;
		merge_thread(&summary->all, thread);
		sort_rows(thread);
		summary->threads.items[kept++] = *thread;
	}
	summary->threads.count = kept;
	vec_sort(&summary->threads, compare_threads);
	sort_rows(&summary->all);
}

static void free_rows(struct thread_syscalls *thread)
{
	vec_each(row, &thread->rows) {
		latency_free(&(*row)->latency);
		vec_free(&(*row)->errnos);
		free(*row);
	}
	vec_free(&thread->rows);
	intmap_free(&thread->by_type);
}

void syscall_summary_free(struct syscall_summary *summary)
{
	vec_each(thread, &summary->threads)
		free_rows(thread);
	vec_free(&summary->threads);
	free_rows(&summary->all);
}
