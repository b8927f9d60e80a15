/* Sorting in linear time. */
#pragma once

#include "base/common.h"

/* Sorts the keys, stably. `rows`, unless it is NULL, moves with them. */
void radix_sort(uint64_t *keys, uint32_t *rows, size_t count);
