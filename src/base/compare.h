/* Comparisons of plain values. */
#pragma once

#include "base/common.h"

/* For sorting and searching arrays of uint64_t, int32_t and C strings. */
int compare_u64(const void *a, const void *b);
int compare_i32(const void *a, const void *b);
int compare_strings(const void *a, const void *b);

/* For a hash set whose items and keys both start with a struct bytes. */
bool has_same_bytes(const void *item, const void *key);

/* The patterns are a shell's. */
bool matches_any(const char *const *patterns, size_t count, const char *name);
