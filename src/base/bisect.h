/* Binary search. */
#pragma once

#include <stddef.h>

/*
 * The first index from `start` to before `end` at which `is_before` is false; or `end`. It is an
 * expression of `index`, which is declared here, and is never true after it has been false.
 */
#define bisect(index, start, end, is_before)                                                       \
	({                                                                                         \
		size_t low_ = (start), high_ = (end);                                              \
		while (low_ < high_) {                                                             \
			size_t index = low_ + (high_ - low_) / 2;                                  \
			if (is_before)                                                             \
				low_ = index + 1;                                                  \
			else                                                                       \
				high_ = index;                                                     \
		}                                                                                  \
		low_;                                                                              \
	})
