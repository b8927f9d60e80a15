#include "base/compare.h"

#include <fnmatch.h>

#include "base/cursor.h"
#include "base/vec.h"

int compare_u64(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

int compare_i32(const void *a, const void *b)
{
	return ORDER(*(const int32_t *)a, *(const int32_t *)b);
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool has_same_bytes(const void *item, const void *key)
{
	const struct bytes *a = item, *b = key;

	return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

bool matches_any(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}
