/*
 * The source of waits for the kernel's locks. A thread's open waits form a stack, as a lock's slow
 * path takes other locks and so do interrupts. A mutex begins anew each time that it turns from
 * spinning to sleeping or back, and is still one wait. The idle tasks go by their CPU.
 */
#pragma once

#include "format/header.h"

#define CONTENTION_BEGIN "lock:contention_begin"
#define CONTENTION_END "lock:contention_end"

/* If the recording has those events but they cannot be paired, why, to follow its name; or NULL. */
const char *kernel_locks_lack(const struct header *header);
/* Whether a wait of the kernel's can have this type, or this with ":R" or ":W" after it. */
bool is_kernel_lock_type(const char *name);
