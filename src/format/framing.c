#include "format/framing.h"

#include <sched.h>

enum {
	PREFETCH_DISTANCE = 4096,
	/* A shorter one costs more to keep track of than its samples do. */
	SHORTEST_STREAK = 16,
	/* A streak is decoded as one batch, which should stay in a core's cache. */
	LONGEST_STREAK = 1024,
	LONGEST_STREAK_BYTES = 1 << 19,
	HEADERS_TO_TRUST = 4,
};

/* The hot loop. `thread_at` is a constant 0 in the copy that looks for no streaks. */
ALWAYS_INLINE struct run follow(const struct event_index *index, const uint8_t *start,
				const uint8_t *limit, size_t thread_at, bool swap)
{
	const uint8_t *stop = MIN(window_end(start), limit - RECORD_HEADER_SIZE);
	const uint8_t *pos = start, *streak = start;
	const struct event_index events = *index;
	uint64_t last_time = 1, time_before_streak = 0, thread = 0;
	unsigned length = 0;
	bool has_user_samples = false;

	while (pos < stop) {
		size_t size = load_u16(pos + 6, swap);

		__builtin_prefetch(pos + PREFETCH_DISTANCE);
		__builtin_prefetch(pos + PREFETCH_DISTANCE + 64);
		if (load_u32(pos, swap) != PERF_RECORD_SAMPLE || size > (size_t)(limit - pos))
			break;

		uint64_t time = sort_time(&events, pos, size, swap);

		if (time < last_time)
			break;
		if (thread_at) { /* A sample that has a time is long enough, as that follows. */
			if (unlikely(load_u64(pos + thread_at, false) != thread)) {
				if (length >= SHORTEST_STREAK)
					break;
				thread = load_u64(pos + thread_at, false);
				streak = pos;
				time_before_streak = last_time;
				length = 0;
			}
			if (unlikely(++length == SHORTEST_STREAK)) {
				if (streak != start)
					return (struct run){ start, streak,
							     .last_time = time_before_streak };
				stop = MIN(stop, start + LONGEST_STREAK_BYTES);
			}
			if (unlikely(length == LONGEST_STREAK))
				stop = pos;
			has_user_samples |=
				(load_u16(pos + 4, swap) & PERF_RECORD_MISC_CPUMODE_MASK) ==
				PERF_RECORD_MISC_USER;
		}
		last_time = time;
		pos += size;
	}
	return (struct run){ start,
			     pos,
			     .last_time = last_time,
			     .streak_length = length >= SHORTEST_STREAK ? (uint16_t)length : 0,
			     .has_user_samples = has_user_samples,
			     .thread = thread };
}

/* Empty unless a whole sample with a time is at `pos`. */
static struct run follow_samples(const struct framing *framing, const uint8_t *pos,
				 const uint8_t *limit)
{
	const struct event_index *events = framing->events;
	bool swap = events->header->swap;
	struct run run = unlikely(swap) ? follow(events, pos, limit, framing->thread_at, true)
			 : framing->thread_at
				 ? follow(events, pos, limit, framing->thread_at, false)
				 : follow(events, pos, limit, 0, false);

	if (run.end > pos)
		run.time = sort_time(events, pos, load_u16(pos + 6, swap), swap);
	return run;
}

/* The record after one that could be whole, or NULL. */
static const uint8_t *step(const uint8_t *pos, const uint8_t *limit, bool swap)
{
	if (limit - pos < RECORD_HEADER_SIZE)
		return NULL;

	uint32_t type = load_u32(pos, swap);
	ptrdiff_t size = load_u16(pos + 6, swap);

	return type && type < RECORD_TYPE_COUNT && size >= RECORD_HEADER_SIZE && size <= limit - pos
		       ? pos + size
		       : NULL;
}

static const uint8_t *guess_first_record(const struct framed_window *window, bool swap)
{
	const uint8_t *end = MIN(window->start + UINT16_MAX, window->limit);

	for (const uint8_t *first = window->start; first < end; first += sizeof(uint64_t)) {
		const uint8_t *pos = first;

		for (int i = 0; pos && i < HEADERS_TO_TRUST; i++)
			pos = step(pos, window->limit, swap);
		if (pos)
			return first;
	}
	return NULL;
}

static void frame_window(const struct framing *framing, struct framed_window *window)
{
	bool swap = framing->events->header->swap;
	const uint8_t *end = MIN(window_end(window->start), window->limit);

	window->runs.count = 0;
	for (const uint8_t *pos = guess_first_record(window, swap); pos && pos < end;) {
		struct run run = follow_samples(framing, pos, window->limit);

		if (run.end > pos)
			vec_push(&window->runs, run);
		pos = run.end > pos ? run.end : step(pos, window->limit, swap);
	}
}

bool framing_lend_a_hand(struct framing *framing)
{
	struct framed_window *first = NULL;

	if (!framing->queued)
		return false;
	pthread_mutex_lock(&framing->lock);
	for (struct framed_window *window = framing->windows;
	     window < framing->windows + MOST_WINDOWS_AHEAD; window++)
		if (window->state == WINDOW_QUEUED && (!first || window->start < first->start))
			first = window;
	if (first) {
		first->state = WINDOW_TAKEN;
		framing->queued--;
	}
	pthread_mutex_unlock(&framing->lock);
	if (!first)
		return false;
	frame_window(framing, first);
	pthread_mutex_lock(&framing->lock);
	first->state = WINDOW_FRAMED;
	pthread_mutex_unlock(&framing->lock);
	return true;
}

static struct framed_window *window_at(struct framing *framing, const uint8_t *at)
{
	return &framing->windows[(uintptr_t)at / WINDOW_SIZE % MOST_WINDOWS_AHEAD];
}

static void queue_windows_after(struct framing *framing, const uint8_t *pos, const uint8_t *limit)
{
	size_t misalignment = (uintptr_t)pos % sizeof(uint64_t);

	for (unsigned i = 0; i < framing->windows_ahead && window_end(pos) + misalignment < limit;
	     i++) {
		pos = window_end(pos) + misalignment;

		struct framed_window *window = window_at(framing, pos);

		if (window->state == WINDOW_TAKEN ||
		    (window->state != WINDOW_UNUSED && window->start == pos))
			continue;
		framing->queued += window->state != WINDOW_QUEUED;
		window->start = pos;
		window->limit = limit;
		window->state = WINDOW_QUEUED;
	}
}

/* Waits for whoever is framing the window at `pos`, and meanwhile frames later ones. */
static void enter_window(struct framing *framing, const uint8_t *pos, const uint8_t *limit)
{
	struct framed_window *window = window_at(framing, pos);

	pthread_mutex_lock(&framing->lock);
	queue_windows_after(framing, pos, limit);
	while (window->state == WINDOW_TAKEN || window->state == WINDOW_QUEUED) {
		pthread_mutex_unlock(&framing->lock);
		if (!framing_lend_a_hand(framing))
			sched_yield();
		pthread_mutex_lock(&framing->lock);
	}
	if (window->state == WINDOW_UNUSED || window_end(window->start) != window_end(pos)) {
		window->start = pos;
		window->runs.count = 0;
		window->state = WINDOW_FRAMED;
	}
	pthread_mutex_unlock(&framing->lock);
	framing->current = window;
	framing->next_run = 0;
}

struct run framing_follow(struct framing *framing, const struct chunk *chunk, const uint8_t *pos,
			  const uint8_t *limit)
{
	if (!framing->windows_ahead || !chunk->is_mapped)
		return follow_samples(framing, pos, limit);
	if (!framing->current || window_end(framing->current->start) != window_end(pos))
		enter_window(framing, pos, limit);

	const struct framed_window *window = framing->current;

	while (framing->next_run < window->runs.count &&
	       window->runs.items[framing->next_run].pos < pos)
		framing->next_run++;
	if (framing->next_run < window->runs.count &&
	    window->runs.items[framing->next_run].pos == pos)
		return window->runs.items[framing->next_run];
	return follow_samples(framing, pos, limit);
}

void framing_free(struct framing *framing)
{
	for (size_t i = 0; i < MOST_WINDOWS_AHEAD; i++)
		vec_free(&framing->windows[i].runs);
}
