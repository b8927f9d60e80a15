/* Where the critical path ends unless the user says. */
#pragma once

#include "analysis/chains/histories.h"

/* The thread that executed the recorded command; NULL if there is none, as with -p. */
const struct thread_history *histories_command(const struct histories *histories);
