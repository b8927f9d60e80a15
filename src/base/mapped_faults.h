/*
 * SIGBUS is the kernel's answer to touching a mapped page that its file no longer has. Recordings,
 * binaries and jitdumps are all mapped, some by other libraries, so a file is known by its address.
 */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "base/common.h"

#define MAPPED_FAULT_CAUSE " shrank, or its disk failed, while it was being read"

struct mapped_fault {
	char message[PATH_MAX + sizeof(MAPPED_FAULT_CAUSE)];
	atomic_bool has_happened, has_message;
};

/* Says which file failed at `address`, unless an earlier fault has. Safe in a signal handler. */
void mapped_fault_note(struct mapped_fault *fault, const void *address);
