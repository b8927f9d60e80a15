/* The argument of --time. */
#pragma once

#include "format/header.h"

struct time_range {
	uint64_t first, last; /* both included */
};

/* In order, and disjoint. */
typedef VEC(struct time_range) time_ranges;

struct error *time_ranges_parse(const char *text, const struct header *header, time_ranges *ranges);
