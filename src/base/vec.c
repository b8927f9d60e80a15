#include "base/vec.h"

enum {
	FIRST_CAPACITY = 4
};

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, FIRST_CAPACITY), *capacity * 2);
	return xreallocarray(items, *capacity, item_size);
}
