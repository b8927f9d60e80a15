#include "analysis/syscalls/descriptor_map.h"

#include "base/memory.h"

enum {
	INDEX_BITS = 4,
	FANOUT = 1 << INDEX_BITS
};

struct descriptor_node {
	size_t references;
	union {
		struct descriptor_name names[FANOUT]; /* where the shift is 0 */
		struct descriptor_node *children[FANOUT];
	};
};

static struct descriptor_node *share(struct descriptor_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct descriptor_node *node, unsigned shift)
{
	if (!node || --node->references)
		return;
	for (size_t i = 0; shift && i < FANOUT; i++)
		release(node->children[i], shift - INDEX_BITS);
	free(node);
}

/* Leaves in `holder` a node that no other map has, and that may so be changed. */
static struct descriptor_node *own(struct descriptor_node **holder, unsigned shift)
{
	struct descriptor_node *old = *holder;

	if (likely(old && old->references == 1))
		return old;

	struct descriptor_node *node = old ? xmemdup(old, sizeof(*old)) : xcalloc(1, sizeof(*old));

	node->references = 1;
	for (size_t i = 0; shift && i < FANOUT; i++)
		share(node->children[i]);
	release(old, shift);
	return *holder = node;
}

struct descriptor_map descriptor_map_copy(const struct descriptor_map *map)
{
	return (struct descriptor_map){ share(map->root), map->shift };
}

void descriptor_map_free(struct descriptor_map *map)
{
	release(map->root, map->shift);
	*map = (struct descriptor_map){ 0 };
}

struct descriptor_name descriptor_map_get(const struct descriptor_map *map, uint32_t fd)
{
	const struct descriptor_node *node = fd >> map->shift < FANOUT ? map->root : NULL;

	for (unsigned shift = map->shift; node && shift; shift -= INDEX_BITS)
		node = node->children[(fd >> shift) % FANOUT];
	return node ? node->names[fd % FANOUT] : (struct descriptor_name){ 0 };
}

void descriptor_map_put(struct descriptor_map *map, uint32_t fd, struct descriptor_name name)
{
	if (!name.text && !name.changed && !descriptor_map_get(map, fd).text)
		return;
	while (fd >> map->shift >= FANOUT) {
		struct descriptor_node *lower = map->root;

		map->root = NULL;
		map->shift += INDEX_BITS;
		own(&map->root, map->shift)->children[0] = lower;
	}

	struct descriptor_node *node = own(&map->root, map->shift);

	for (unsigned shift = map->shift; shift; shift -= INDEX_BITS)
		node = own(&node->children[(fd >> shift) % FANOUT], shift - INDEX_BITS);
	node->names[fd % FANOUT] = name;
}

/* `start` is the lowest descriptor that the node can hold. */
static void remove_range(struct descriptor_node **holder, unsigned shift, uint64_t start,
			 uint32_t first, uint32_t last)
{
	uint64_t end = start + ((uint64_t)FANOUT << shift) - 1;

	if (!*holder || last < start || first > end)
		return;
	if (first <= start && last >= end) {
		release(*holder, shift);
		*holder = NULL;
		return;
	}

	struct descriptor_node *node = own(holder, shift);

	for (uint64_t i = 0; i < FANOUT; i++)
		if (shift)
			remove_range(&node->children[i], shift - INDEX_BITS, start + (i << shift),
				     first, last);
		else if (start + i >= first && start + i <= last)
			node->names[i].text = NULL;
}

void descriptor_map_remove_range(struct descriptor_map *map, uint32_t first, uint32_t last)
{
	remove_range(&map->root, map->shift, 0, first, last);
}

static void replace(struct descriptor_node **holder, unsigned shift, const char *old,
		    const char *text)
{
	if (!*holder)
		return;

	struct descriptor_node *node = own(holder, shift);

	for (size_t i = 0; i < FANOUT; i++)
		if (shift)
			replace(&node->children[i], shift - INDEX_BITS, old, text);
		else if (node->names[i].text == old)
			node->names[i].text = text;
}

void descriptor_map_replace(struct descriptor_map *map, const char *old, const char *text)
{
	replace(&map->root, map->shift, old, text);
}
