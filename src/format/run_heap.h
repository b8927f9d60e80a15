/* The sorted runs that are being merged, the one with the oldest record first. */
#pragma once

#include "format/scanner.h"

/* Times and runs lie apart: the order changes at nearly every record, and words move fastest. */
struct run_heap {
	uint64_t *times; /* of each run's next record */
	struct run **runs;
	size_t count, capacity;
};

void run_heap_add(struct run_heap *heap, const struct run *run);
void run_heap_remove_first(struct run_heap *heap);
/* Takes the runs off their chunks. */
void run_heap_free(struct run_heap *heap, struct chunks *chunks);

static inline bool run_heap_precedes(const struct run_heap *heap, size_t at, uint64_t time,
				     const struct run *run)
{
	return heap->times[at] < time ||
	       (unlikely(heap->times[at] == time) && heap->runs[at]->number < run->number);
}

/* Puts `run`, whose next record is at `time`, in the place of the first. */
static inline void run_heap_replace_first(const struct run_heap *heap, uint64_t time,
					  struct run *run)
{
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count &&
			 run_heap_precedes(heap, child + 1, heap->times[child], heap->runs[child]);
		if (!run_heap_precedes(heap, child, time, run))
			break;
		heap->times[at] = heap->times[child];
		heap->runs[at] = heap->runs[child];
	}
	heap->times[at] = time;
	heap->runs[at] = run;
}
