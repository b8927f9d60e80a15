#include "view/page/kept_waits.h"

enum {
	TIME_CELLS = 512, /* of the waits that a thread begins in one, only the longest stands */
	PER_THREAD = 2,
	PER_STACK = 4,
	/* How many are kept for each reason: */
	MOST_BY_TIME = 600,
	MOST_BY_THREAD = 200,
	MOST_BY_STACK = 200,
	MOST_OF_WAKERS = 400,
	MOST_HAND_OVERS = 16,
};

typedef VEC(struct trail_wait) wait_list;

struct longest_of_stack {
	struct trail_wait waits[PER_STACK];
};

struct chooser {
	struct span_sink sink; /* only to ask the filters */
	bool is_admitted;
	const struct wait_trails *trails;
	struct kept_waits *kept;
	uint64_t count;	    /* of the waits that the filters leave */
	wait_list earliest; /* which are all of them, if they are few */
	wait_list by_time, by_thread;
	VEC(struct longest_of_stack) by_stack;
};

static uint64_t length_of(const struct trail_wait *wait)
{
	return wait->end - wait->start;
}

static int compare_lengths(const void *left, const void *right)
{
	const struct trail_wait *a = left, *b = right;

	return ORDER(length_of(b), length_of(a))
		       ?: ORDER(a->start, b->start) ?: ORDER(a->thread->index, b->thread->index);
}

static void cut_to_longest(wait_list *list, size_t most)
{
	vec_sort(list, compare_lengths);
	list->count = MIN(list->count, most);
}

static void add_candidate(wait_list *list, size_t most, const struct trail_wait *wait)
{
	if (!wait->thread)
		return;
	vec_push(list, *wait);
	if (list->count == 8 * most)
		cut_to_longest(list, most);
}

/* `longest` has `count` places, the longest first. */
static void rank(struct trail_wait *longest, size_t count, const struct trail_wait *wait)
{
	size_t at = count;

	for (; at && length_of(&longest[at - 1]) < length_of(wait); at--)
		if (at < count)
			longest[at] = longest[at - 1];
	if (at < count)
		longest[at] = *wait;
}

static void admit(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	container_of(sink, struct chooser, sink)->is_admitted = span->weight > 0;
}

static bool is_admitted(struct chooser *self, const struct trail_wait *wait)
{
	if (!self->sink.selection.filter)
		return true;

	const struct span span = trail_wait_span(wait);

	self->is_admitted = false;
	span_send(&self->sink, &span, self->trails->histories->session->resolver);
	return self->is_admitted;
}

static void look_through(struct chooser *self, const struct thread_history *history)
{
	const struct histories *histories = self->trails->histories;
	uint64_t cell_length = (histories->end - histories->start) / TIME_CELLS + 1, cell_start = 0;
	struct trail_wait of_cell = { 0 }, of_thread[PER_THREAD] = { 0 };

	history_each(stretch, history) {
		const struct trail_wait wait =
			trail_wait_of(self->trails, history->thread, stretch);

		if (!wait.thread || !is_admitted(self, &wait))
			continue;
		if (wait.start - cell_start >= cell_length) {
			add_candidate(&self->by_time, MOST_BY_TIME, &of_cell);
			of_cell = (struct trail_wait){ 0 };
			cell_start = wait.start;
		}
		if (self->count++ < MOST_BY_TIME)
			vec_push(&self->earliest, wait);
		rank(&of_cell, 1, &wait);
		rank(of_thread, PER_THREAD, &wait);
		if (!wait.activity->stack)
			continue;
		vec_extend(&self->by_stack, (size_t)wait.activity->stack->index + 1);
		rank(self->by_stack.items[wait.activity->stack->index].waits, PER_STACK, &wait);
	}
	add_candidate(&self->by_time, MOST_BY_TIME, &of_cell);
	for (size_t i = 0; i < PER_THREAD; i++)
		add_candidate(&self->by_thread, MOST_BY_THREAD, &of_thread[i]);
}

ptrdiff_t kept_waits_find(const struct kept_waits *self, const struct trail_wait *wait)
{
	return wait->thread ? (ptrdiff_t)intmap_get(&self->places, (uintptr_t)wait->stretch) - 1
			    : -1;
}

/* Returns its place; or -1 if it is none, or is new and there are `most` already. */
static ptrdiff_t keep(struct chooser *self, struct trail_wait wait, size_t most)
{
	struct kept_waits *kept = self->kept;

	if (wait.thread && kept->waits.count < most && kept_waits_find(kept, &wait) < 0) {
		vec_push(&kept->waits,
			 (struct kept_wait){ wait, trail_waker_of(self->trails, &wait) });
		intmap_put(&kept->places, (uintptr_t)wait.stretch, (void *)kept->waits.count);
	}
	return kept_waits_find(kept, &wait);
}

/* Frees the list. */
static void keep_longest(struct chooser *self, wait_list *list, size_t most)
{
	cut_to_longest(list, most);
	vec_each(wait, list)
		keep(self, *wait, SIZE_MAX);
	vec_free(list);
}

/* Every stack's longest comes before any stack's second. */
static void keep_for_stacks(struct chooser *self)
{
	size_t left = MOST_BY_STACK;

	for (size_t i = 0; i < PER_STACK && left; i++) {
		wait_list list = { 0 };

		vec_each(longest, &self->by_stack)
			add_candidate(&list, left, &longest->waits[i]);

		size_t count = MIN(list.count, left);

		keep_longest(self, &list, count);
		left -= count;
	}
	vec_free(&self->by_stack);
}

/* The longest waits come first, so it is their trails that can be followed to the end. */
static void keep_for_wakers(struct chooser *self)
{
	const struct kept_waits *kept = self->kept;
	size_t count = kept->waits.count, most = count + MOST_OF_WAKERS;

	for (size_t first = 0; first < count; first++) {
		ptrdiff_t at = (ptrdiff_t)first;

		for (unsigned i = 0; i < MOST_HAND_OVERS && at >= 0; i++) {
			const struct trail_waker waker = kept->waits.items[at].waker;

			keep(self, waker.last, most);
			at = keep(self, waker.longest, most);
		}
	}
}

void kept_waits_choose(struct kept_waits *self, const struct wait_trails *trails)
{
	struct chooser chooser = { { .add = admit }, .trails = trails, .kept = self };

	selection_attach(&chooser.sink, trails->histories->session->filter);
	vec_each(history, &trails->histories->threads)
		look_through(&chooser, history);
	keep_longest(&chooser, &chooser.by_time, MOST_BY_TIME);
	keep_longest(&chooser, &chooser.earliest, chooser.count <= MOST_BY_TIME ? SIZE_MAX : 0);
	keep_longest(&chooser, &chooser.by_thread, MOST_BY_THREAD);
	keep_for_stacks(&chooser);
	keep_for_wakers(&chooser);
	self->left_out = chooser.count;
	vec_each(kept, &self->waits)
		self->left_out -= is_admitted(&chooser, &kept->wait);
}

void kept_waits_free(struct kept_waits *self)
{
	vec_free(&self->waits);
	intmap_free(&self->places);
}
