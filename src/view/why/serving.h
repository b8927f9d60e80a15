/* Tells a server from a command whose length is the question. No filter changes that. */
#pragma once

#include "analysis/chains/histories.h"

/* As when main() sleeps, or waits for a signal, while other threads work. */
bool command_only_waits(const struct histories *histories, const struct thread_history *command);
