/* .eh_frame_hdr, which lists the starts of functions in order, even in a stripped file. */
#pragma once

#include "base/cursor.h"

/*
 * The link addresses from the start of the function that holds `address` to that of the next; the
 * last one ends at the index itself. False if the index is of an unusual form, or has none there.
 */
bool function_index_bounds(struct cursor index, uint64_t index_address, uint64_t address,
			   uint64_t *start, uint64_t *end);
