#include "analysis/chains/deep_sums.h"

enum {
	BITS_PER_LEVEL = 4,
	LEVELS = 4,
	WHOLE_WAIT = LEVELS, /* in place of a level: the sum is of all of the wait */
};

/* The sums from the end of one wait back to the end of `next`, which its chain runs through. */
struct shortcut {
	const struct kept_stretch *next;
	uint64_t latest_start; /* of the waits on the way; a walk must stop no earlier */
	size_t count;
	struct deep_sum sums[];
};

/* A shortcut that is being made. */
struct open_shortcut {
	const struct kept_stretch *from; /* NULL if there is none */
	size_t first_sum;
	uint64_t latest_start;
};

/*
 * A walk back to `start`. A wait that began later is a walk of its own, after which this one goes
 * on. One that began earlier takes up all the rest, so this walk just moves to its waker.
 */
struct deep_walk {
	const struct thread *thread;
	const struct kept_stretch *stretch; /* that holds the moment before `time` */
	uint64_t start, time, limit;
	struct open_shortcut open[LEVELS + 1];
};

static uint32_t ending_of(struct deep_sums *self, const struct activity *activity,
			  const struct thread *thread)
{
	const struct histories *histories = self->spans->histories;

	if (unlikely(!self->endings.count))
		vec_each(known, &histories->activities)
			vec_push(&self->endings, (struct chain_ending){ *known });
	if (!self->keeps_threads)
		return activity->index;

	uint64_t key = (uint64_t)thread->index << 32 | activity->index;
	uintptr_t place = (uintptr_t)intmap_get(&self->ending_places, key);

	if (!place) {
		place = self->endings.count;
		vec_push(&self->endings, (struct chain_ending){ activity, thread });
		intmap_put(&self->ending_places, key, (void *)place);
	}
	return (uint32_t)place;
}

/* Leaves each ending once among the sums from `first` on. */
static void add_up(struct deep_sums *self, size_t first)
{
	struct deep_sum *sums = self->sums.items;
	size_t count = first;

	vec_extend(&self->sum_places, self->endings.count);
	for (size_t i = first; i < self->sums.count; i++) {
		size_t *place = &self->sum_places.items[sums[i].ending];

		if (*place >= first && *place < count && sums[*place].ending == sums[i].ending) {
			sums[*place].time += sums[i].time;
		} else {
			*place = count;
			sums[count++] = sums[i];
		}
	}
	self->sums.count = count;
}

/* By its end, and not its address, so that every run adds up in the same order. */
static unsigned levels_of(const struct kept_stretch *wait)
{
	uint64_t bits =
		hash_mix(hash_mix(0, wait[1].start), 1) | UINT64_C(1) << (LEVELS * BITS_PER_LEVEL);

	return (unsigned)__builtin_ctzll(bits) / BITS_PER_LEVEL;
}

static uint64_t key_of(const struct kept_stretch *wait, unsigned level)
{
	return (uintptr_t)wait + level; /* A stretch has more bytes than there are levels. */
}

static void close_shortcut(struct deep_sums *self, struct open_shortcut *open, unsigned level,
			   const struct kept_stretch *next)
{
	if (!open->from)
		return;
	add_up(self, open->first_sum);
	if (!intmap_get(&self->shortcuts, key_of(open->from, level))) {
		size_t count = self->sums.count - open->first_sum;
		struct shortcut *shortcut = arena_alloc(
			&self->arena, sizeof(*shortcut) + count * sizeof(struct deep_sum));

		*shortcut = (struct shortcut){ next, open->latest_start, count };
		for (size_t i = 0; i < count; i++)
			shortcut->sums[i] = self->sums.items[open->first_sum + i];
		intmap_put(&self->shortcuts, key_of(open->from, level), shortcut);
	}
	open->from = NULL;
}

static void add_sums(struct deep_sums *self, const struct shortcut *shortcut)
{
	for (size_t i = 0; i < shortcut->count; i++)
		vec_push(&self->sums, shortcut->sums[i]);
}

static void note_start(struct deep_walk *walk, uint64_t start)
{
	for (unsigned level = 0; level < LEVELS; level++)
		walk->open[level].latest_start = MAX(walk->open[level].latest_start, start);
}

/* At the end of a wait that takes up the rest of the walk. Returns the one to go on in. */
static const struct kept_stretch *take_shortcuts(struct deep_sums *self, struct deep_walk *walk,
						 const struct kept_stretch *wait)
{
	for (;;) {
		const struct shortcut *taken = NULL;
		unsigned levels = levels_of(wait);

		note_start(walk, wait->start);
		for (unsigned level = 0; level < levels; level++)
			close_shortcut(self, &walk->open[level], level, wait);
		for (unsigned level = levels; level-- && !taken;) {
			const struct shortcut *known =
				intmap_get(&self->shortcuts, key_of(wait, level));

			if (known && known->latest_start <= walk->start &&
			    walk->start < known->next[1].start)
				taken = known;
			else
				walk->open[level] =
					(struct open_shortcut){ wait, self->sums.count };
		}
		if (!taken)
			return wait;
		add_sums(self, taken);
		note_start(walk, taken->latest_start);
		wait = taken->next;
		walk->time = wait[1].start;
	}
}

static void go_to_waker(struct deep_sums *self, struct deep_walk *walk,
			const struct kept_stretch *wait)
{
	if (walk->time == wait[1].start)
		wait = take_shortcuts(self, walk, wait);
	walk->limit = wait[1].start;
	walk->thread = activity_of(self->spans->histories, wait)->waker;
	walk->stretch = chain_spans_find(self->spans, walk->thread, walk->time - 1);
}

static void begin_walk(struct deep_sums *self, const struct kept_stretch *wait, uint64_t start,
		       uint64_t end)
{
	struct deep_walk walk = { .start = start, .time = end };

	if (start == wait->start && end == wait[1].start && levels_of(wait)) {
		const struct shortcut *known =
			intmap_get(&self->shortcuts, key_of(wait, WHOLE_WAIT));

		if (known) {
			add_sums(self, known);
			return;
		}
		walk.open[WHOLE_WAIT] = (struct open_shortcut){ wait, self->sums.count };
	}
	go_to_waker(self, &walk, wait);
	vec_push(&self->walks, walk);
}

static void take_step(struct deep_sums *self, struct deep_walk *walk)
{
	const struct kept_stretch *stretch = walk->stretch;
	const struct activity *activity = activity_of(self->spans->histories, stretch);
	uint64_t start = MAX(stretch->start, walk->start), end = walk->time;
	bool goes_on = chain_goes_on(activity, stretch, walk->limit);

	if (goes_on && start == walk->start) {
		go_to_waker(self, walk, stretch);
		return;
	}
	walk->time = start;
	walk->stretch -= start > walk->start;
	if (goes_on)
		begin_walk(self, stretch, start, end);
	else
		vec_push(&self->sums,
			 (struct deep_sum){ ending_of(self, activity, walk->thread), end - start });
}

void deep_sums_of(struct deep_sums *self, const struct kept_stretch *wait, uint64_t start,
		  uint64_t end)
{
	self->sums.count = 0;
	begin_walk(self, wait, start, end);
	while (self->walks.count) {
		struct deep_walk *walk = &vec_last(&self->walks);

		if (walk->time > walk->start) {
			take_step(self, walk);
		} else {
			close_shortcut(self, &walk->open[WHOLE_WAIT], WHOLE_WAIT, NULL);
			self->walks.count--;
		}
	}
	add_up(self, 0);
}

void deep_sums_free(struct deep_sums *self)
{
	vec_free(&self->endings);
	vec_free(&self->sums);
	vec_free(&self->sum_places);
	vec_free(&self->walks);
	intmap_free(&self->ending_places);
	intmap_free(&self->shortcuts);
	arena_free(&self->arena);
}
