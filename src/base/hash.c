#include "base/hash.h"

#include <xxhash.h>

#include "base/memory.h"

enum {
	FIRST_CAPACITY = 8,
	/* Past this a search waits for memory, beside which a few more slots cost nothing. */
	LARGE_CAPACITY = 1 << 20,
};

uint64_t hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

static size_t slot_after(const struct intmap *map, size_t at)
{
	return (at + 1) & (map->capacity - 1);
}

static void place(struct intmap *map, struct hash_slot entry)
{
	size_t at = intmap_home(map, entry.key);

	while (map->slots[at].value)
		at = slot_after(map, at);
	map->slots[at] = entry;
	map->count++;
}

static void add(struct intmap *map, struct hash_slot entry)
{
	if (map->count * 4 >= map->capacity * (map->capacity < LARGE_CAPACITY ? 2 : 3)) {
		struct intmap larger = { .capacity = MAX(map->capacity * 2, FIRST_CAPACITY) };

		larger.slots = xcalloc(larger.capacity, sizeof(*larger.slots));
		intmap_each(slot, map)
			place(&larger, *slot);
		free(map->slots);
		*map = larger;
	}
	place(map, entry);
}

static struct hash_slot *find(const struct intmap *map, uint64_t key)
{
	if (!map->slots)
		return NULL;
	for (size_t at = intmap_home(map, key); map->slots[at].value; at = slot_after(map, at))
		if (map->slots[at].key == key)
			return &map->slots[at];
	return NULL;
}

void *intmap_put(struct intmap *map, uint64_t key, void *value)
{
	struct hash_slot *slot = find(map, key);
	void *old = slot ? slot->value : NULL;

	if (slot)
		slot->value = value;
	else
		add(map, (struct hash_slot){ key, value });
	return old;
}

void *intmap_remove(struct intmap *map, uint64_t key)
{
	struct hash_slot *slot = find(map, key);

	if (!slot)
		return NULL;

	void *old = slot->value;
	size_t hole = (size_t)(slot - map->slots), mask = map->capacity - 1;

	/* Pull back each later entry whose search would otherwise stop at the hole. */
	for (size_t at = slot_after(map, hole); map->slots[at].value; at = slot_after(map, at)) {
		if (((at - intmap_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole] = (struct hash_slot){ 0 };
	map->count--;
	return old;
}

struct hash_slot *intmap_next(const struct intmap *map, struct hash_slot *after)
{
	for (size_t at = after ? (size_t)(after - map->slots) + 1 : 0; at < map->capacity; at++)
		if (map->slots[at].value)
			return &map->slots[at];
	return NULL;
}

void intmap_free(struct intmap *map)
{
	free(map->slots);
	*map = (struct intmap){ 0 };
}

void hashset_add(struct hashset *set, uint64_t hash, void *item)
{
	add(&set->by_hash, (struct hash_slot){ hash, item });
}

void hashset_free(struct hashset *set)
{
	intmap_free(&set->by_hash);
}
