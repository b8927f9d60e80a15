/* Memory that is freed all at once. All zeros is an empty arena. Not thread-safe. */
#pragma once

#include "base/memory.h"

struct arena {
	struct arena_block *blocks;
	size_t used, size; /* of the newest block */
};

/* Zeroed, and aligned for pointers and 64-bit words. */
RETURNS_MEMORY void *arena_alloc(struct arena *arena, size_t size);
RETURNS_MEMORY void *arena_copy(struct arena *arena, const void *data, size_t size);
/* A copy of `length` bytes and a NUL. */
RETURNS_MEMORY char *arena_string(struct arena *arena, const char *text, size_t length);
void arena_free(struct arena *arena);
