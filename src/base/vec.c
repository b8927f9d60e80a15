#include "base/vec.h"

enum {
	FIRST_CAPACITY = 4
};

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, FIRST_CAPACITY), *capacity * 2);
	return xreallocarray(items, *capacity, item_size);
}

size_t sort_distinct(void *items, size_t count, size_t item_size,
		     int (*compare)(const void *, const void *))
{
	char *last = items;

	if (count < 2)
		return count;
	qsort(items, count, item_size, compare);
	for (size_t i = 1; i < count; i++) {
		const char *item = (char *)items + i * item_size;

		if (compare(last, item))
			memmove(last += item_size, item, item_size);
	}
	return (size_t)(last - (char *)items) / item_size + 1;
}
