/* A treap of disjoint ranges, changed by copying the path to what changes. */
#include "model/maps.h"

#include "base/hash.h"

struct maps {
	struct map map;
	struct maps *below, *above;
	uint64_t era;
	uint64_t priority;
};

struct editor {
	struct arena *arena;
	uint64_t era;
};

const struct map *maps_find(const struct maps *maps, uint64_t ip)
{
	while (maps && (ip < maps->map.start || ip >= maps->map.end))
		maps = ip < maps->map.start ? maps->below : maps->above;
	return maps ? &maps->map : NULL;
}

const struct map *maps_find_below(const struct maps *maps, uint64_t address)
{
	const struct map *last = NULL;

	for (; maps; maps = address < maps->map.start ? maps->below : maps->above)
		if (maps->map.start <= address)
			last = &maps->map;
	return last;
}

static struct maps *new_node(const struct editor *editor, struct map map)
{
	struct maps *node = arena_alloc(editor->arena, sizeof(*node));

	/* The address is a source of chance that a recording cannot steer. */
	*node = (struct maps){ map, .era = editor->era,
			       .priority = hash_mix(hash_pointer(0, node), 1) };
	return node;
}

static struct maps *writable(const struct editor *editor, struct maps *node)
{
	if (node->era != editor->era) {
		node = arena_copy(editor->arena, node, sizeof(*node));
		node->era = editor->era;
	}
	return node;
}

/* Parts the ranges that start before `address` from the rest. */
static void split(const struct editor *editor, struct maps *tree, uint64_t address,
		  struct maps **before, struct maps **rest)
{
	while (tree) {
		tree = writable(editor, tree);
		if (tree->map.start < address) {
			*before = tree;
			before = &tree->above;
			tree = tree->above;
		} else {
			*rest = tree;
			rest = &tree->below;
			tree = tree->below;
		}
	}
	*before = *rest = NULL;
}

static struct maps *join(const struct editor *editor, struct maps *low, struct maps *high)
{
	struct maps *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = writable(editor, low);
			link = &(*link)->above;
			low = *link;
		} else {
			*link = writable(editor, high);
			link = &(*link)->below;
			high = *link;
		}
	}
	*link = low ?: high;
	return root;
}

/* After a split, the way to a tree's last node is already writable. */
static struct map *last_map(struct maps *tree)
{
	while (tree && tree->above)
		tree = tree->above;
	return tree ? &tree->map : NULL;
}

struct maps *maps_insert(struct arena *arena, uint64_t era, struct maps *maps, struct map map)
{
	const struct editor editor = { arena, era };
	const struct map *straddler = maps_find(maps, map.end);
	struct maps *before, *covered, *after, *tail = NULL;

	if (map.start >= map.end)
		return maps;
	if (straddler && straddler->start < map.end) {
		tail = new_node(&editor, *straddler);
		tail->map.start = map.end;
		tail->map.offset = map_address(straddler, map.end);
	}
	split(&editor, maps, map.start, &before, &covered);
	split(&editor, covered, map.end, &covered, &after);

	struct map *previous = last_map(before);

	if (previous)
		previous->end = MIN(previous->end, map.start);
	if (map.binary)
		before = join(&editor, before, new_node(&editor, map));
	return join(&editor, before, join(&editor, tail, after));
}

struct maps *maps_rebind(struct arena *arena, uint64_t era, struct maps *maps,
			 struct binary *(*choose)(void *context, struct binary *binary),
			 void *context)
{
	if (!maps)
		return NULL;

	struct maps *below = maps_rebind(arena, era, maps->below, choose, context);
	struct maps *above = maps_rebind(arena, era, maps->above, choose, context);
	struct binary *binary = choose(context, maps->map.binary);

	if (below == maps->below && above == maps->above && binary == maps->map.binary)
		return maps;
	maps = writable(&(struct editor){ arena, era }, maps);
	maps->below = below;
	maps->above = above;
	maps->map.binary = binary;
	return maps;
}

const struct map *map_copy(struct arena *arena, const struct map *map)
{
	return map ? arena_copy(arena, map, sizeof(*map)) : NULL;
}

struct maps *maps_copy(struct arena *arena, const struct maps *maps, struct intmap *copies)
{
	struct maps *copy = maps ? intmap_get(copies, (uintptr_t)maps) : NULL;

	if (copy || !maps)
		return copy;
	copy = arena_copy(arena, maps, sizeof(*maps));
	copy->map.cover = map_copy(arena, maps->map.cover);
	copy->map.former_text = map_copy(arena, maps->map.former_text);
	copy->below = maps_copy(arena, maps->below, copies);
	copy->above = maps_copy(arena, maps->above, copies);
	intmap_put(copies, (uintptr_t)maps, copy);
	return copy;
}
