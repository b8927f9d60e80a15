#include "base/digits.h"

#define TRIPLE(a, b, c) '0' + (a), '0' + (b), '0' + (c), 0
#define TEN_TRIPLES(a, b)                                                                          \
	TRIPLE(a, b, 0), TRIPLE(a, b, 1), TRIPLE(a, b, 2), TRIPLE(a, b, 3), TRIPLE(a, b, 4),       \
		TRIPLE(a, b, 5), TRIPLE(a, b, 6), TRIPLE(a, b, 7), TRIPLE(a, b, 8),                \
		TRIPLE(a, b, 9)
#define HUNDRED_TRIPLES(a)                                                                         \
	TEN_TRIPLES(a, 0), TEN_TRIPLES(a, 1), TEN_TRIPLES(a, 2), TEN_TRIPLES(a, 3),                \
		TEN_TRIPLES(a, 4), TEN_TRIPLES(a, 5), TEN_TRIPLES(a, 6), TEN_TRIPLES(a, 7),        \
		TEN_TRIPLES(a, 8), TEN_TRIPLES(a, 9)

const char decimal_triples[TRIPLE_SIZE * 1000] = {
	HUNDRED_TRIPLES(0), HUNDRED_TRIPLES(1), HUNDRED_TRIPLES(2), HUNDRED_TRIPLES(3),
	HUNDRED_TRIPLES(4), HUNDRED_TRIPLES(5), HUNDRED_TRIPLES(6), HUNDRED_TRIPLES(7),
	HUNDRED_TRIPLES(8), HUNDRED_TRIPLES(9),
};
