#include "base/mapped_faults.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A byte at a time, since stdio may not be used here. */
static bool read_line(int fd, char line[static PATH_MAX])
{
	size_t length = 0;

	for (char byte; read(fd, &byte, 1) == 1 && byte != '\n';)
		if (length < PATH_MAX - 1)
			line[length++] = byte;
	line[length] = '\0';
	return length;
}

static const char *path_mapped_at(uintptr_t address, char line[static PATH_MAX])
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	const char *path = NULL;

	while (!path && read_line(fd, line)) {
		char *dash;

		if (strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16))
			path = strchr(line, '/');
	}
	if (fd >= 0)
		close(fd);
	return path;
}

void mapped_fault_note(struct mapped_fault *fault, const void *address)
{
	char line[PATH_MAX];

	if (!atomic_exchange(&fault->has_happened, true)) {
		const char *path = path_mapped_at((uintptr_t)address, line) ?: "a file";
		char *to = fault->message;

		/* The name came from a recording, and out_escaped() allocates. */
		for (; *path; path++)
			*to++ = (char)(*path >= ' ' && *path <= '~' ? *path : '?');
		memcpy(to, MAPPED_FAULT_CAUSE, sizeof(MAPPED_FAULT_CAUSE));
		fault->has_message = true;
	}
	while (!fault->has_message)
		sched_yield();
}
