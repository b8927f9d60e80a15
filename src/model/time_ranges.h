/* The argument of --time. */
#pragma once

#include "format/header.h"

struct time_range {
	uint64_t first, last; /* the moments in it; both included */
	uint64_t end;	      /* where a length is cut: `last`, or where the next share starts */
};

/* In order, and disjoint. */
typedef VEC(struct time_range) time_ranges;

struct error *time_ranges_parse(const char *text, const struct header *header, time_ranges *ranges);
/* Leaves in `ranges` what is in `others` too. */
void time_ranges_intersect(time_ranges *ranges, const time_ranges *others);
/* The index of the first range that does not end before `time`; or their count. */
size_t time_ranges_find(const time_ranges *ranges, uint64_t time);
/* Seconds with up to nine decimals, exactly; leaves `time` alone if there are no digits. */
bool take_seconds(const char **text, uint64_t *time);
/* A number and its unit, such as "1.5ms", in nanoseconds. False if it is none. */
bool length_parse(const char *text, uint64_t *length);
