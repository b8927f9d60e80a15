/*
 * --weight call-time: each timed call weighs the time that it is known to have been under way, less
 * the calls of the same function inside it, at the stack of its entry. A span's `source` is its
 * `struct timed_call`.
 */
#pragma once

#include "analysis/weight.h"

extern const struct weight call_time;
