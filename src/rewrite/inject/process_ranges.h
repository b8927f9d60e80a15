/* For each process, ranges of its addresses that stand for other numbers. Later ranges cover
 * earlier. */
#pragma once

#include "base/hash.h"
#include "format/record.h"
#include "model/maps.h"

/* All zeros is empty. */
struct process_ranges {
	struct intmap by_pid;
	struct arena arena;
	uint64_t era;
};

/* `first` is what `start` stands for. */
void process_ranges_put(struct process_ranges *ranges, int32_t pid, uint64_t start, uint64_t size,
			uint64_t first);
void process_ranges_clear(struct process_ranges *ranges, int32_t pid, uint64_t start,
			  uint64_t size);
/* NULL if there is none. map_address() gives what the address stands for. */
const struct map *process_ranges_find(const struct process_ranges *ranges, int32_t pid,
				      uint64_t address);
/* A new process starts with its parent's. */
void process_ranges_fork(struct process_ranges *ranges, const struct record *fork);
void process_ranges_free(struct process_ranges *ranges);
