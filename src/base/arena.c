#include "base/arena.h"

enum {
	SMALLEST_BLOCK = 1 << 10,
	LARGEST_BLOCK = 1 << 20
};

struct arena_block {
	struct arena_block *older;
	uint64_t words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), sizeof(uint64_t));
	if (size > arena->size - arena->used) {
		size_t usual = MIN(MAX(arena->size * 2, SMALLEST_BLOCK), LARGEST_BLOCK);
		struct arena_block *block = xcalloc(1, sizeof(*block) + MAX(size, usual));

		block->older = arena->blocks;
		*arena = (struct arena){ .blocks = block, .size = MAX(size, usual) };
	}
	arena->used += size;
	return (char *)arena->blocks->words + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return length ? memcpy(copy, text, length) : copy;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *older = arena->blocks->older;

		free(arena->blocks);
		arena->blocks = older;
	}
	*arena = (struct arena){ 0 };
}
