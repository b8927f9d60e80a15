/*
 * `inject --aslr`: each mapping moves to a place that follows only from its size and its turn, so
 * the copy tells nothing of where code lay. An address in no mapping becomes 0. What may hold an
 * address that cannot be moved is left out.
 */
#pragma once

#include "base/outbuf.h"
#include "format/header.h"
#include "rewrite/inject/process_ranges.h"

/* All zeros is a new one. */
struct moved_addresses {
	struct process_ranges ranges;
	uint64_t used[3]; /* of each region of new places */
	uint64_t dropped_samples;
};

/* Refuses events that are made of addresses. */
struct error *moved_addresses_check(const struct header *header);
void move_mapping(struct moved_addresses *moved, struct mmap_record *map, unsigned cpumode);
/* Appends any other record as it becomes, or nothing. A sample must have been unwound. */
void move_record(struct moved_addresses *moved, const struct record *record, struct outbuf *out);
