/* Keeps a machine that is followed without end as small as what still runs on it. */
#pragma once

#include "model/machine.h"

/*
 * Forgets the threads that ended before `time`, all earlier maps, and all arguments. Every pointer
 * to a task, a thread or a map is void afterwards. Returns how many tasks and maps are left.
 */
size_t machine_sweep(struct recorded_machine *machine, uint64_t time);
