#include "format/chunks.h"

#include <sys/mman.h>

#include "base/hash.h"

enum {
	USUAL_CAPACITY = 1 << 20,
	/* Short runs come back to the same few windows, and would fault them in each time. */
	WINDOWS_KEPT = 4,
	TAIL_SIZE = 4096,
};

static uint64_t hash_tail(const struct chunk *chunk)
{
	size_t size = MIN(chunk->capacity, TAIL_SIZE);

	return hash_bytes(chunk->data + chunk->capacity - size, size);
}

static void start_using(struct chunks *chunks, const struct chunk *chunk)
{
	pthread_mutex_lock(&chunks->in_use_lock);
	vec_push(&chunks->in_use, chunk);
	pthread_mutex_unlock(&chunks->in_use_lock);
}

static void stop_using(struct chunks *chunks, const struct chunk *chunk)
{
	size_t kept = 0;

	pthread_mutex_lock(&chunks->in_use_lock);
	vec_each(other, &chunks->in_use)
		if (*other != chunk)
			chunks->in_use.items[kept++] = *other;
	chunks->in_use.count = kept;
	pthread_mutex_unlock(&chunks->in_use_lock);
}

const struct chunk *chunks_find(struct chunks *chunks, const uint8_t *at)
{
	const struct chunk *found = NULL;

	pthread_mutex_lock(&chunks->in_use_lock);
	for (size_t i = 0; i < chunks->in_use.count && !found; i++) {
		const struct chunk *chunk = chunks->in_use.items[i];

		if ((uintptr_t)at - (uintptr_t)chunk->data < chunk->capacity)
			found = chunk;
	}
	pthread_mutex_unlock(&chunks->in_use_lock);
	return found;
}

struct error *chunks_map(struct chunks *chunks, int fd, size_t size, struct chunk **chunk)
{
	void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

	if (data == MAP_FAILED)
		return error_errno("cannot map it into memory");
	*chunk = xmalloc(sizeof(**chunk));
	**chunk =
		(struct chunk){ data, size, .is_mapped = true, .users = 1, .next = chunks->mapped };
	(*chunk)->tail_hash = hash_tail(*chunk);
	chunks->mapped = *chunk;
	start_using(chunks, *chunk);
	return NULL;
}

bool chunks_have_changed(const struct chunks *chunks)
{
	for (const struct chunk *chunk = chunks->mapped; chunk; chunk = chunk->next)
		if (hash_tail(chunk) != chunk->tail_hash)
			return true;
	return false;
}

struct error *chunks_allocate(struct chunks *chunks, size_t least, struct chunk **chunk)
{
	size_t capacity = MAX(least, USUAL_CAPACITY);

	if (chunks->held_bytes + capacity > MAX_HELD_BYTES)
		return error_new("it has over %" PRIu64
				 " GiB of records between round markers, which "
				 "is the limit for a pipe or a compressed recording",
				 MAX_HELD_BYTES >> 30);
	if (chunks->spare && capacity == USUAL_CAPACITY) {
		*chunk = chunks->spare;
		chunks->spare = (*chunk)->next;
	} else {
		*chunk = xmalloc(sizeof(**chunk) + capacity);
	}
	**chunk = (struct chunk){ (uint8_t *)(*chunk + 1), capacity, .users = 1 };
	chunks->held_bytes += capacity;
	start_using(chunks, *chunk);
	return NULL;
}

void chunks_leave(struct chunks *chunks, struct chunk *chunk)
{
	if (!chunk || --chunk->users || chunk->is_mapped)
		return;
	chunk->retired_at = chunks->mark;
	*(chunks->oldest_retired ? &chunks->newest_retired->next : &chunks->oldest_retired) = chunk;
	chunks->newest_retired = chunk;
}

static void page_window(struct chunks *chunks, const struct chunk *chunk, uintptr_t at,
			bool maps_in)
{
	uintptr_t base = (uintptr_t)chunk->data, window = at - at % WINDOW_SIZE;
	uintptr_t start = MAX(window, base),
		  end = MIN(window + WINDOW_SIZE, base + chunk->capacity);

	if (chunk->is_mapped && start < end)
		paging_add(&chunks->paging, (struct paging_job){ chunk->data + (start - base),
								 end - start, maps_in });
}

void chunks_drop_window(struct chunks *chunks, const struct chunk *chunk, uintptr_t at)
{
	page_window(chunks, chunk, at, false);
}

void chunks_want_window(struct chunks *chunks, const struct chunk *chunk, uintptr_t at)
{
	page_window(chunks, chunk, at, true);
}

static void forget_windows(struct chunks *chunks, size_t first, size_t count)
{
	struct mapped_window *gap = chunks->windows.items + first;

	chunks->windows.count -= count;
	memmove(gap, gap + count, (chunks->windows.count - first) * sizeof(*gap));
}

void chunks_leave_window(struct chunks *chunks, const struct chunk *chunk, const uint8_t *at)
{
	struct mapped_window window = { chunk, (uintptr_t)at - (uintptr_t)at % WINDOW_SIZE,
					chunks->mark };

	if (!chunk->is_mapped)
		return;
	for (size_t i = chunks->windows.count, left = WINDOWS_KEPT; i-- && left--;) {
		if (chunks->windows.items[i].start == window.start &&
		    chunks->windows.items[i].chunk == chunk) {
			forget_windows(chunks, i, 1);
			break;
		}
	}
	vec_push(&chunks->windows, window);
}

void chunks_release(struct chunks *chunks, uint64_t mark)
{
	const struct mapped_window *windows = chunks->windows.items;
	size_t dropped = 0;

	for (; dropped + WINDOWS_KEPT < chunks->windows.count && windows[dropped].left_at <= mark;
	     dropped++)
		chunks_drop_window(chunks, windows[dropped].chunk, windows[dropped].start);
	if (dropped)
		forget_windows(chunks, 0, dropped);

	while (chunks->oldest_retired && chunks->oldest_retired->retired_at <= mark) {
		struct chunk *chunk = chunks->oldest_retired;

		chunks->oldest_retired = chunk->next;
		chunks->held_bytes -= chunk->capacity;
		stop_using(chunks, chunk);
		if (chunk->capacity == USUAL_CAPACITY) {
			chunk->next = chunks->spare;
			chunks->spare = chunk;
		} else {
			free(chunk);
		}
	}
}

static void free_list(struct chunk *chunk)
{
	while (chunk) {
		struct chunk *next = chunk->next;

		if (chunk->is_mapped && chunk->capacity)
			munmap(chunk->data, chunk->capacity);
		free(chunk);
		chunk = next;
	}
}

void chunks_free(struct chunks *chunks)
{
	free_list(chunks->mapped);
	free_list(chunks->spare);
	free_list(chunks->oldest_retired);
	vec_free(&chunks->windows);
	vec_free(&chunks->in_use);
}
