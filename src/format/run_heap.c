#include "format/run_heap.h"

void run_heap_add(struct run_heap *heap, const struct run *run)
{
	size_t at = heap->count++;

	if (heap->count > heap->capacity) {
		heap->times = vec_grow(heap->times, &heap->capacity, heap->count, sizeof(uint64_t));
		heap->runs = xreallocarray(heap->runs, heap->capacity, sizeof(struct run *));
	}
	for (; at && !run_heap_precedes(heap, (at - 1) / 2, run->time, run); at = (at - 1) / 2) {
		heap->times[at] = heap->times[(at - 1) / 2];
		heap->runs[at] = heap->runs[(at - 1) / 2];
	}
	heap->times[at] = run->time;
	heap->runs[at] = xmemdup(run, sizeof(*run));
}

void run_heap_remove_first(struct run_heap *heap)
{
	struct run *first = heap->runs[0];

	if (--heap->count)
		run_heap_replace_first(heap, heap->times[heap->count], heap->runs[heap->count]);
	free(first);
}

void run_heap_free(struct run_heap *heap, struct chunks *chunks)
{
	for (size_t i = 0; i < heap->count; i++) {
		chunks_leave(chunks, heap->runs[i]->chunk);
		free(heap->runs[i]);
	}
	free(heap->times);
	free(heap->runs);
}
