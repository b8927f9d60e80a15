/* What /proc lists of a process's address space, as the heads of records. */
#pragma once

#include "base/vec.h"
#include "capture/side_records.h"

struct listed_map {
	struct mmap2_head head;
	const char *path;
};

struct process_maps {
	char *text;
	VEC(struct listed_map) all; /* by rising address */
};

/* Empty if the process has gone. */
struct process_maps process_maps_read(pid_t pid);
void process_maps_free(struct process_maps *maps);
