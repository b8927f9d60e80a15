/* What /proc lists of a process's address space, as the heads of records. */
#pragma once

#include "base/vec.h"
#include "capture/side_records.h"

struct listed_map {
	struct mmap2_head head;
	const char *path; /* "//anon" if it has none */
};

struct process_maps {
	char *text;
	VEC(struct listed_map) all; /* by rising address */
};

/* Empty if the process has gone. */
struct process_maps process_maps_read(pid_t pid);
/* Also where /proc belongs to another pid namespace. */
struct process_maps own_maps_read(void);
void process_maps_free(struct process_maps *maps);
