/*
 * When a process exits, the kernel kills its other threads, and whichever is last wakes the parent.
 * That one did not decide when the process ended, so a chain must not go on to what it was doing.
 */
#pragma once

#include "analysis/chains/histories.h"

/* Sets the `killer` of each whole history that has one. Returns whether any does. */
bool group_exits_find(struct histories *histories);
