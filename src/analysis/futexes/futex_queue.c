#include "analysis/futexes/futex_queue.h"

enum {
	MOST_WAKES = 32 /* beyond that the oldest are taken together, to bound each search */
};

struct futex_wake {
	const struct thread *caller; /* NULL once it has ended */
	uint64_t start, end;
	uint64_t left; /* of the sleeps that it ended, how many are not yet matched */
	struct futex_releaser releaser;
	/* An earlier wake was matched in its stead, and may have ended a sleep that began by then.
	 */
	uint64_t confused_until;
	struct futex_releaser confused;
};

static struct futex_releaser in_common(struct futex_releaser a, struct futex_releaser b)
{
	return (struct futex_releaser){ a.thread == b.thread ? a.thread : NULL,
					a.thread == b.thread ? a.comm : NULL,
					a.stack == b.stack ? a.stack : NULL };
}

static void remove_wake(struct futex_queue *queue, struct futex_wake *wake)
{
	memmove(wake, wake + 1, (size_t)(&vec_last(&queue->wakes) - wake) * sizeof(*wake));
	queue->wakes.count--;
}

static void drop_spent_wakes(struct futex_queue *queue)
{
	size_t kept = 0;

	vec_each(wake, &queue->wakes)
		if (wake->caller || (wake->left && queue->first && queue->first->start < wake->end))
			queue->wakes.items[kept++] = *wake;
	queue->wakes.count = kept;
}

void futex_queue_add(struct futex_queue *queue, struct futex_sleep *sleep)
{
	struct futex_sleep *before = queue->last;

	if (!before && !queue->wakes.count)
		queue->busy_since = sleep->start;
	while (before && before->start > sleep->start)
		before = before->previous;
	sleep->is_queued = true;
	sleep->previous = before;
	sleep->next = before ? before->next : queue->first;
	*(before ? &before->next : &queue->first) = sleep;
	*(sleep->next ? &sleep->next->previous : &queue->last) = sleep;
}

void futex_queue_remove(struct futex_queue *queue, struct futex_sleep *sleep)
{
	if (!sleep->is_queued)
		return;
	sleep->is_queued = false;
	*(sleep->previous ? &sleep->previous->next : &queue->first) = sleep->next;
	*(sleep->next ? &sleep->next->previous : &queue->last) = sleep->previous;
	drop_spent_wakes(queue);
}

void futex_queue_return(struct futex_queue *queue, struct futex_sleep *sleep)
{
	vec_push(&queue->returned, sleep);
}

void futex_queue_begin_wake(struct futex_queue *queue, const struct thread *thread, uint64_t now)
{
	if (!queue->first && !queue->wakes.count)
		queue->busy_since = now;
	vec_push(&queue->wakes, (struct futex_wake){ thread, now, UINT64_MAX });
}

static void confuse(struct futex_wake *wake, struct futex_releaser other, uint64_t until)
{
	wake->confused = in_common(wake->confused, other);
	wake->confused_until = MAX(wake->confused_until, until);
}

static void merge_oldest_wakes(struct futex_queue *queue)
{
	struct futex_wake *oldest = NULL;

	vec_each(wake, &queue->wakes) {
		if (wake->caller)
			continue;
		if (oldest) {
			wake->start = MIN(wake->start, oldest->start);
			wake->end = MAX(wake->end, oldest->end);
			wake->left += oldest->left;
			wake->releaser = in_common(wake->releaser, oldest->releaser);
			confuse(wake, oldest->confused, oldest->confused_until);
			remove_wake(queue, oldest);
			return;
		}
		oldest = wake;
	}
}

void futex_queue_end_wake(struct futex_queue *queue, const struct thread *thread,
			  struct futex_releaser releaser, uint64_t woken, uint64_t now)
{
	vec_each(wake, &queue->wakes)
		if (wake->caller == thread)
			*wake = (struct futex_wake){ NULL,     wake->start, now,     woken,
						     releaser, 0,	    releaser };
	drop_spent_wakes(queue);
	if (unlikely(queue->wakes.count > MOST_WAKES))
		merge_oldest_wakes(queue);
}

static bool overlaps(const struct futex_wake *wake, const struct futex_sleep *sleep)
{
	return wake->start < sleep->end && sleep->start < wake->end;
}

static struct futex_releaser releaser_for(const struct futex_wake *wake,
					  const struct futex_sleep *sleep)
{
	return sleep->start < wake->confused_until ? wake->confused : wake->releaser;
}

/* Then it ended them all. */
static bool has_only_enough_sleeps(const struct futex_queue *queue, const struct futex_wake *wake)
{
	uint64_t count = 0;

	for (const struct futex_sleep *sleep = queue->first;
	     sleep && sleep->start < wake->end && count <= wake->left; sleep = sleep->next)
		count++;
	return count <= wake->left;
}

/* Using up the wake that ended first leaves every later sleep one that it overlaps. */
static void match(struct futex_queue *queue, struct futex_sleep *sleep, bool is_in_doubt)
{
	struct futex_wake *earliest = NULL, *latest = NULL;

	vec_each(wake, &queue->wakes) {
		if (!overlaps(wake, sleep))
			continue;
		sleep->releaser = earliest ? in_common(sleep->releaser, releaser_for(wake, sleep))
					   : releaser_for(wake, sleep);
		earliest = !earliest || wake->end < earliest->end ? wake : earliest;
		latest = wake;
	}
	if (latest && sleep->is_handed_over) {
		sleep->releaser = latest->releaser;
		latest->left--;
	} else if (earliest && !is_in_doubt && has_only_enough_sleeps(queue, earliest)) {
		sleep->releaser = releaser_for(earliest, sleep);
		earliest->left--;
	} else if (earliest && !is_in_doubt) {
		vec_each(wake, &queue->wakes)
			if (wake != earliest && overlaps(wake, sleep))
				confuse(wake, in_common(sleep->releaser, earliest->confused),
					MAX(earliest->end, earliest->confused_until));
		earliest->left--;
	}
}

struct futex_sleep *futex_queue_settle(struct futex_queue *queue, uint64_t doubted)
{
	if (!queue->returned.count)
		return NULL;

	struct futex_sleep **returned = queue->returned.items, *sleep = *returned;

	vec_each(wake, &queue->wakes)
		if (wake->caller && wake->start < sleep->end)
			return NULL;
	memmove(returned, returned + 1, --queue->returned.count * sizeof(void *));
	match(queue, sleep, doubted >= queue->busy_since);
	futex_queue_remove(queue, sleep);
	return sleep;
}

void futex_queue_free(struct futex_queue *queue)
{
	vec_free(&queue->returned);
	vec_free(&queue->wakes);
}
