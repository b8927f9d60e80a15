/*
 * The group in tracefs that holds one recorder's uprobes, named after its pid and start time.
 *
 * The recorder removes it when it closes. If the recorder dies first, a process that it left for
 * the purpose does so. If both are killed, the definitions are inert, and the next recorder removes
 * them. The kernel refuses to remove one that is in use.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* All zeros is none. */
struct probe_group {
	char *name;
	pid_t sweeper;
	int lifeline; /* whose closing tells the sweeper of the recorder's death */
};

/* Also removes the groups of recorders that have died. */
struct error *probe_group_open(struct probe_group *group);
/* Close every event on its probes first. */
void probe_group_close(struct probe_group *group);
