#include "base/strpool.h"

#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"

struct strpool {
	pthread_mutex_t lock;
	struct hashset strings;
	struct arena arena;
};

struct strpool *strpool_new(void)
{
	struct strpool *pool = xcalloc(1, sizeof(*pool));

	pthread_mutex_init(&pool->lock, NULL);
	return pool;
}

void strpool_free(struct strpool *pool)
{
	if (!pool)
		return;
	pthread_mutex_destroy(&pool->lock);
	hashset_free(&pool->strings);
	arena_free(&pool->arena);
	free(pool);
}

static bool is_text(const void *item, const void *key)
{
	const struct bytes *text = key;

	return !strncmp(item, (const char *)text->data, text->size) && strlen(item) == text->size;
}

const char *strpool_intern(struct strpool *pool, const char *text, size_t length)
{
	struct bytes key = { (const uint8_t *)text, strnlen(text, length) };
	uint64_t hash = hash_bytes(key.data, key.size);

	pthread_mutex_lock(&pool->lock);
	char *copy = hashset_find(&pool->strings, hash, is_text, &key);

	if (!copy) {
		copy = arena_string(&pool->arena, text, key.size);
		hashset_add(&pool->strings, hash, copy);
	}
	pthread_mutex_unlock(&pool->lock);
	return copy;
}

const char *strpool_add(struct strpool *pool, const char *text)
{
	return strpool_intern(pool, text, strlen(text));
}
