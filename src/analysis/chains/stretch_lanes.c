#include "analysis/chains/stretch_lanes.h"

enum {
	LONGEST_LANE = 1024,
	MOST_LANES = 8, /* More than a sound recording needs. */
};

/* From the back, so that only the part of the whole that overlaps the lane moves. */
static void merge(kept_stretches *lane, kept_stretches *whole)
{
	size_t left = whole->count;

	vec_reserve(whole, left + lane->count);
	whole->count += lane->count;
	while (lane->count) {
		struct kept_stretch *to = &whole->items[left + lane->count - 1];

		if (left && whole->items[left - 1].start > vec_last(lane).start)
			*to = whole->items[--left];
		else
			*to = lane->items[--lane->count];
	}
}

void lanes_add_late(stretch_lanes *lanes, kept_stretches *whole, struct kept_stretch stretch)
{
	size_t at = 0;

	while (at < lanes->count && lanes->items[at].count &&
	       vec_last(&lanes->items[at]).start > stretch.start)
		at++;
	if (at == MOST_LANES)
		merge(&lanes->items[--at], whole);
	vec_extend(lanes, at + 1);
	vec_push(&lanes->items[at], stretch);
	if (lanes->items[at].count == LONGEST_LANE)
		merge(&lanes->items[at], whole);
}

void lanes_finish(stretch_lanes *lanes, kept_stretches *whole)
{
	vec_each(lane, lanes) {
		merge(lane, whole);
		vec_free(lane);
	}
	vec_free(lanes);
}
