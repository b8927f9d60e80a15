/* A system call's error and file as text, interned. For one thread at a time. */
#pragma once

#include "analysis/syscalls/syscalls.h"

/* Set `strings`, and leave the rest zero. */
struct syscall_labels {
	struct strpool *strings;
	struct intmap errnos, descriptors; /* by number */
};

const char *syscall_labels_learn_error(struct syscall_labels *labels, int error);
const char *syscall_labels_learn_descriptor(struct syscall_labels *labels, int32_t fd);
void syscall_labels_free(struct syscall_labels *labels);

/* NULL if it did not fail. */
static inline const char *syscall_error_label(struct syscall_labels *labels,
					      const struct syscall_call *call)
{
	if (!call->error)
		return NULL;
	return intmap_get(&labels->errnos, (uint64_t)call->error)
		       ?: syscall_labels_learn_error(labels, call->error);
}

/* "[fd 3]" where only the descriptor is known; NULL if it acts on no file. */
static inline const char *syscall_file_label(struct syscall_labels *labels,
					     const struct syscall_call *call)
{
	if (call->file || call->fd < 0)
		return call->file;
	return intmap_get(&labels->descriptors, (uint64_t)call->fd)
		       ?: syscall_labels_learn_descriptor(labels, call->fd);
}
