/* A growable array. All zeros is an empty one. Growing moves the items. */
#pragma once

#include "base/memory.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		typeof(type) *items;                                                               \
		size_t count, capacity;                                                            \
	}

RETURNS_MEMORY void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Returns how many are left. */
size_t sort_distinct(void *items, size_t count, size_t item_size,
		     int (*compare)(const void *, const void *));

#define vec_item_size(vec) sizeof(typeof(*(vec)->items))

#define vec_reserve(vec, wanted)                                                                   \
	(unlikely((size_t)(wanted) > (vec)->capacity)                                              \
		 ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (wanted),        \
						  vec_item_size(vec)))                             \
		 : (void)0)

#define vec_push(vec, ...)                                                                         \
	do {                                                                                       \
		vec_reserve(vec, (vec)->count + 1);                                                \
		(vec)->items[(vec)->count] = (__VA_ARGS__);                                        \
		(vec)->count++;                                                                    \
	} while (0)

/* Lengthens the array to at least `wanted` items; the new ones are zero. */
#define vec_extend(vec, wanted)                                                                    \
	do {                                                                                       \
		size_t wanted_ = (wanted);                                                         \
		if (unlikely(wanted_ > (vec)->count)) {                                            \
			vec_reserve(vec, wanted_);                                                 \
			memset((vec)->items + (vec)->count, 0,                                     \
			       (wanted_ - (vec)->count) * vec_item_size(vec));                     \
			(vec)->count = wanted_;                                                    \
		}                                                                                  \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

/* `item` is declared here and points at each item in turn. */
#define vec_each(item, vec)                                                                        \
	for (typeof(*(vec)->items) *item = (vec)->items;                                           \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare)         \
			  : (void)0)

/* `compare` takes `context` as its third argument. */
#define vec_sort_with(vec, compare, context)                                                       \
	((vec)->count > 1                                                                          \
		 ? qsort_r((vec)->items, (vec)->count, vec_item_size(vec), compare, context)       \
		 : (void)0)

/* Sorts, and keeps one of each run of items that compare equal. */
#define vec_sort_distinct(vec, compare)                                                            \
	((vec)->count = sort_distinct((vec)->items, (vec)->count, vec_item_size(vec), compare))

#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Strings that the list does not own. */
typedef VEC(const char *) string_list;
