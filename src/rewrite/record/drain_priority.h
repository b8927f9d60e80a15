/*
 * How soon the thread that empties the rings runs when it wakes. Each acts on the calling thread
 * alone: neither the workload nor a thread that starts later gets the priority.
 */
#pragma once

#include "base/error.h"

/* It leaves a real-time thread as it is. */
void ask_for_short_turns(void);
/* Under SCHED_FIFO. */
struct error *run_in_real_time(unsigned priority);
