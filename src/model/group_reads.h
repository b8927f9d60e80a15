/* Leader sampling: one record carries every member's running total, and means a sample of each. */
#pragma once

#include "format/header.h"

struct group_reads {
	struct hashset counters;
	struct arena arena;
};

/* Makes `sample` the member's, with its count since last time as period. False if that is 0. */
bool group_reads_member(struct group_reads *reads, const struct header *header,
			const struct read_values *values, size_t member, struct record *sample);
void group_reads_free(struct group_reads *reads);
