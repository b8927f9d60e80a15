/*
 * A file that appears whole or not at all. It has no name until it is committed, so no signal or
 * crash can leave half of it behind.
 */
#pragma once

#include <sys/types.h>

#include "base/sink.h"

struct atomic_file {
	struct sink sink; /* named by the path; seekable unless the path is a device or a FIFO */
	char *path;
	mode_t mode;
	bool in_place; /* the path is a device or a FIFO, which is written directly */
};

/* `mode` is narrowed by the umask. For the output of a recording, pass its `output_mode`. */
struct error *atomic_file_create(struct atomic_file *file, const char *path, mode_t mode);
/* Puts the file at its path, in place of what was there. */
struct error *atomic_file_commit(struct atomic_file *file);
/* Gives the file another name than its path, which must be new and on the same file system. */
struct error *atomic_file_link(struct atomic_file *file, const char *name);
/* Discards the file unless it was committed. Safe on all zeros. */
void atomic_file_close(struct atomic_file *file);
