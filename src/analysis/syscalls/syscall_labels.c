#include "analysis/syscalls/syscall_labels.h"

const char *syscall_labels_learn_error(struct syscall_labels *labels, int error)
{
	char room[ERRNO_LABEL_SIZE];
	const char *label = strpool_add(labels->strings, errno_label(error, room));

	intmap_put(&labels->errnos, (uint64_t)error, (void *)label);
	return label;
}

const char *syscall_labels_learn_descriptor(struct syscall_labels *labels, int32_t fd)
{
	autofree char *text = xasprintf("[fd %" PRId32 "]", fd);
	const char *label = strpool_add(labels->strings, text);

	intmap_put(&labels->descriptors, (uint64_t)fd, (void *)label);
	return label;
}

void syscall_labels_free(struct syscall_labels *labels)
{
	intmap_free(&labels->errnos);
	intmap_free(&labels->descriptors);
}
