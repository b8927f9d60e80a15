/*
 * Open-addressed tables of pointers, which they do not own. All zeros is an empty table. Their
 * order depends on addresses, so sort before anything reaches output. Not thread-safe.
 */
#pragma once

#include "base/common.h"

uint64_t hash_bytes(const void *data, size_t size);

/* Folds one more word into a hash; start from 0. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer)
{
	return hash_mix(hash, (uintptr_t)pointer);
}

struct hash_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

/* Maps a 64-bit key to a pointer that is not NULL. */
struct intmap {
	struct hash_slot *slots;
	size_t count, capacity;
};

static inline size_t intmap_home(const struct intmap *map, uint64_t key)
{
	return hash_mix(0, key) & (map->capacity - 1);
}

static inline void *intmap_get(const struct intmap *map, uint64_t key)
{
	if (!map->slots)
		return NULL;
	for (size_t at = intmap_home(map, key);; at = (at + 1) & (map->capacity - 1))
		if (map->slots[at].key == key || !map->slots[at].value)
			return map->slots[at].value;
}

/* These two return the value that the key had, or NULL. */
void *intmap_put(struct intmap *map, uint64_t key, void *value);
void *intmap_remove(struct intmap *map, uint64_t key);
void intmap_free(struct intmap *map);

/* `slot` is declared here and points at each `struct hash_slot` in use. */
#define intmap_each(slot, map)                                                                     \
	for (struct hash_slot *slot = intmap_next(map, NULL); slot; slot = intmap_next(map, slot))
struct hash_slot *intmap_next(const struct intmap *map, struct hash_slot *after);

/* Holds items by a hash that the caller computes, and tells them apart with its `matches`. */
struct hashset {
	struct intmap by_hash; /* in which a key may repeat */
};

ALWAYS_INLINE void *hashset_find(const struct hashset *set, uint64_t hash,
				 bool (*matches)(const void *item, const void *key),
				 const void *key)
{
	const struct intmap *map = &set->by_hash;

	if (!map->slots)
		return NULL;
	for (size_t at = intmap_home(map, hash);; at = (at + 1) & (map->capacity - 1)) {
		const struct hash_slot *slot = &map->slots[at];

		if (!slot->value || (slot->key == hash && matches(slot->value, key)))
			return slot->value;
	}
}

/* Adds an item that hashset_find() did not find. */
void hashset_add(struct hashset *set, uint64_t hash, void *item);
void hashset_free(struct hashset *set);

#define hashset_each(slot, set) intmap_each(slot, &(set)->by_hash)
