#include "rewrite/inject/process_ranges.h"

static void set_tree(struct process_ranges *ranges, int32_t pid, struct maps *tree)
{
	if (tree)
		intmap_put(&ranges->by_pid, (uint32_t)pid, tree);
	else
		intmap_remove(&ranges->by_pid, (uint32_t)pid);
}

static void insert(struct process_ranges *ranges, int32_t pid, uint64_t size, struct map map)
{
	struct maps *tree = intmap_get(&ranges->by_pid, (uint32_t)pid);

	map.end = map.start + MIN(size, UINT64_MAX - map.start);
	if (map.end > map.start && (tree || map.binary))
		set_tree(ranges, pid, maps_insert(&ranges->arena, ranges->era + 1, tree, map));
}

void process_ranges_put(struct process_ranges *ranges, int32_t pid, uint64_t start, uint64_t size,
			uint64_t first)
{
	static const struct binary any; /* A map with none would only clear its range. */

	insert(ranges, pid, size,
	       (struct map){ start, .offset = first, .binary = (struct binary *)&any });
}

void process_ranges_clear(struct process_ranges *ranges, int32_t pid, uint64_t start, uint64_t size)
{
	insert(ranges, pid, size, (struct map){ start });
}

const struct map *process_ranges_find(const struct process_ranges *ranges, int32_t pid,
				      uint64_t address)
{
	return maps_find(intmap_get(&ranges->by_pid, (uint32_t)pid), address);
}

void process_ranges_fork(struct process_ranges *ranges, const struct record *fork)
{
	struct task_record task = record_task(fork);

	if (task.pid != task.tid || fork->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	set_tree(ranges, task.pid, intmap_get(&ranges->by_pid, (uint32_t)task.parent_pid));
	ranges->era++;
}

void process_ranges_free(struct process_ranges *ranges)
{
	intmap_free(&ranges->by_pid);
	arena_free(&ranges->arena);
}
