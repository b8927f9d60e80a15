/* The library's own threads. */
#pragma once

#include <pthread.h>

#include "base/common.h"

/*
 * Starts one that takes no signals but its own faults. A program's handlers, and an interpreter's
 * above all, expect to run on a thread of that program. False if it could not start.
 */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
