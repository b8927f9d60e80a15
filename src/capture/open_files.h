/*
 * Names for what another process has open, from /proc/PID/fd. A socket is asked itself, through a
 * copy of its descriptor: that reads nobody else's sockets, sends nothing, and is right in any
 * network namespace.
 */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "format/context_records.h"

struct open_file {
	uint32_t fd;
	enum descriptor_on_exec on_exec;
	char *name; /* a path, or such as "[pipe 4026]" and "[tcp 127.0.0.1:5432]" */
};

/* One process's, as last read. All zeros is an empty one. */
struct open_files {
	VEC(struct open_file) all;
	struct intmap settled_sockets; /* by inode, the names that can no longer change */
};

/* Replaces the list. `on_exec` costs as much again, so it is known only if it is asked for. */
void open_files_read(struct open_files *files, pid_t pid, bool with_on_exec);
void open_files_free(struct open_files *files);
