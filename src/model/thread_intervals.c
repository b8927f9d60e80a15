#include "model/thread_intervals.h"

#include "base/bisect.h"

static uint64_t key_of(int32_t tid)
{
	return (uint32_t)tid;
}

void thread_intervals_add(struct thread_intervals *set, int32_t tid, uint64_t start, uint64_t end)
{
	interval_row *row = intmap_get(&set->rows, key_of(tid));

	if (!row) {
		row = xcalloc(1, sizeof(*row));
		intmap_put(&set->rows, key_of(tid), row);
	}
	vec_push(row, (struct thread_interval){ start, end });
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct thread_interval *)a)->start,
		     ((const struct thread_interval *)b)->start);
}

static void seal_row(interval_row *row)
{
	struct thread_interval *last = row->items;

	vec_sort(row, compare_starts);
	vec_each(next, row) {
		if (next->start <= last->end) {
			last->end = MAX(last->end, next->end);
			continue;
		}
		next->earlier = last->earlier + (last->end - last->start);
		*++last = *next;
	}
	row->count = (size_t)(last - row->items) + 1;
}

void thread_intervals_seal(struct thread_intervals *set)
{
	intmap_each(slot, &set->rows)
		seal_row(slot->value);
}

void thread_intervals_free(struct thread_intervals *set)
{
	intmap_each(slot, &set->rows) {
		vec_free((interval_row *)slot->value);
		free(slot->value);
	}
	intmap_free(&set->rows);
}

const interval_row *thread_intervals_of(const struct thread_intervals *set, int32_t tid)
{
	static const interval_row none;

	return intmap_get(&set->rows, key_of(tid)) ?: &none;
}

size_t interval_row_find(const interval_row *row, uint64_t time)
{
	return bisect(i, 0, row->count, row->items[i].end < time);
}

bool interval_row_holds(const interval_row *row, uint64_t time)
{
	size_t at = interval_row_find(row, time);

	return at < row->count && row->items[at].start <= time;
}

static uint64_t length_until(const interval_row *row, uint64_t time)
{
	const struct thread_interval *near =
		&row->items[MIN(interval_row_find(row, time), row->count - 1)];

	return near->earlier + MIN(MAX(time, near->start), near->end) - near->start;
}

uint64_t interval_row_overlap(const interval_row *row, uint64_t start, uint64_t end)
{
	return row->count && start < end ? length_until(row, end) - length_until(row, start) : 0;
}
