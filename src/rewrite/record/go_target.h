/* Whether a recording is of a Go program, whose stacks need the kernel's walk of frame pointers. */
#pragma once

#include "capture/target.h"

/* Looks at the command, which may be NULL, or at the processes that are watched. */
bool target_runs_go(const struct target *target, char *const *command);
