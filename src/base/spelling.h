/* Finding the name that a mistyped one was meant to be. */
#pragma once

#include "base/common.h"

enum {
	LONGEST_MISTYPED = 127
};

/*
 * Letters added, dropped, changed or swapped with the next, whatever their case. `mistyped` is at
 * most LONGEST_MISTYPED long.
 */
size_t edit_distance(const char *mistyped, const char *name);

/* Start with just `mistyped`, and consider each name. `name` stays NULL unless one is close. */
struct nearest_name {
	const char *mistyped, *name;
	size_t distance;
};

void nearest_name_consider(struct nearest_name *nearest, const char *name);
