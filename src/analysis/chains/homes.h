/*
 * Finds the place that each thread waits at between jobs, its home, and marks it idle. It goes by
 * the shape of stacks and by who wakes whom, never by the names of a program's functions.
 */
#pragma once

#include "analysis/chains/wait_places.h"

void homes_mark(struct wait_places *places);
