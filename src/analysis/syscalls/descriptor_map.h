/*
 * Names by descriptor, in a radix tree whose nodes are counted and shared. A copy costs nothing,
 * and a change copies only the shared nodes on the way to its leaf. So a thousand children of a
 * process with many files take the memory of what each changed. Not thread-safe.
 */
#pragma once

#include "base/common.h"

struct descriptor_name {
	const char *text;    /* interned; NULL if the descriptor is not known */
	size_t renames_seen; /* how many of the recording's renames it allows for */
	uint64_t changed;    /* when a call last did so, even if it left the descriptor unknown */
	bool is_told;	     /* the name is the recorder's, from /proc */
};

/* All zeros is an empty one. */
struct descriptor_map {
	struct descriptor_node *root;
	unsigned shift; /* how many low bits of a descriptor lie below the root's index */
};

struct descriptor_map descriptor_map_copy(const struct descriptor_map *map);
void descriptor_map_free(struct descriptor_map *map);

struct descriptor_name descriptor_map_get(const struct descriptor_map *map, uint32_t fd);
void descriptor_map_put(struct descriptor_map *map, uint32_t fd, struct descriptor_name name);
/* Both ends are included. */
void descriptor_map_remove_range(struct descriptor_map *map, uint32_t first, uint32_t last);
/* Looks at every descriptor. */
void descriptor_map_replace(struct descriptor_map *map, const char *old, const char *text);
