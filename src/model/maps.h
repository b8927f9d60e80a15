/*
 * An address space at one moment. It never changes: a new mapping yields a new tree that shares
 * the rest of the old one, so workers look addresses up while reading runs ahead. NULL is empty.
 */
#pragma once

#include "base/arena.h"
#include "symbols/binary.h"

struct map {
	uint64_t start, end;
	uint64_t offset; /* the binary's address for `start` */
	struct binary *binary;
	bool is_backdrop; /* counts only where the binary has a symbol */
	bool is_text;	  /* a file's code */
	/* Of a file in which a JIT may have put code: the map that counts where that has a name. */
	const struct map *cover;
	/* Of memory with no file: the text that it replaced, which may yet be copied into it. */
	const struct map *former_text;
};

struct maps;
struct intmap;

/* The address in the binary, as binary_symbol() takes it. */
static inline uint64_t map_address(const struct map *map, uint64_t ip)
{
	return ip - map->start + map->offset;
}

/* The map, which may be NULL, or its cover. */
static inline const struct map *map_in_effect(const struct map *map, uint64_t ip, uint64_t time)
{
	if (likely(!map || !map->cover))
		return map;
	return binary_symbol(map->cover->binary, ip, time) ? map->cover : map;
}

const struct map *maps_find(const struct maps *maps, uint64_t ip);
/* The last map that starts at or below the address; or NULL. */
const struct map *maps_find_below(const struct maps *maps, uint64_t address);

/*
 * `maps` with `map` laid over whatever it overlaps; a map with no binary just clears its range.
 * Nodes made in the same `era` are changed in place, so start a new one whenever a tree is shared.
 */
struct maps *maps_insert(struct arena *arena, uint64_t era, struct maps *maps, struct map map);

/* `maps` with each binary replaced by what `choose` returns for it. Eras are as above. */
struct maps *maps_rebind(struct arena *arena, uint64_t era, struct maps *maps,
			 struct binary *(*choose)(void *context, struct binary *binary),
			 void *context);

/* For a cover or a former text, which has neither of its own. Takes NULL. */
const struct map *map_copy(struct arena *arena, const struct map *map);
/* A copy in `arena`. Trees that shared nodes still do, if they are copied with the same `copies`.
 */
struct maps *maps_copy(struct arena *arena, const struct maps *maps, struct intmap *copies);
