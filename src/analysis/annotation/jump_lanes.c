/* Gives each jump the lane nearest to the code that no shorter one crosses. */
#include "analysis/annotation/draft.h"

static uint32_t length_of(const struct annotation_jump *jump)
{
	return MAX(jump->from, jump->to) - MIN(jump->from, jump->to);
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct annotation_jump *)a)->from,
		     ((const struct annotation_jump *)b)->from);
}

static int compare_lengths(const void *a, const void *b)
{
	return ORDER(length_of(a), length_of(b)) ?: compare_starts(a, b);
}

void annotation_lay_out_jumps(struct annotation *annotation)
{
	const unsigned every_lane = (1U << MOST_JUMP_LANES) - 1;
	autofree uint8_t *lanes_by_row = xcalloc(annotation->rows.count, 1);

	_Static_assert(MOST_JUMP_LANES <= 8, "a row's lanes are the bits of a byte");
	vec_sort(&annotation->jumps, compare_lengths);
	vec_each(jump, &annotation->jumps) {
		uint32_t first = MIN(jump->from, jump->to), last = first + length_of(jump);
		unsigned taken = 0;

		for (uint32_t row = first; row <= last && taken != every_lane; row++)
			taken |= lanes_by_row[row];
		jump->lane = (uint32_t)__builtin_ctz(~taken);
		if (jump->lane == MOST_JUMP_LANES)
			continue;
		for (uint32_t row = first; row <= last; row++)
			lanes_by_row[row] |= (uint8_t)(1U << jump->lane);
		annotation->lane_count = MAX(annotation->lane_count, jump->lane + 1);
	}
	vec_sort(&annotation->jumps, compare_starts);
}
