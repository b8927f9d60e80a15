/*
 * A flat directory that appears whole or not at all. Its files have no names until it is
 * committed, so no signal or crash can leave part of it behind.
 */
#pragma once

#include "base/atomic_file.h"
#include "base/vec.h"

struct directory_entry {
	char *staged_path;
	struct atomic_file file;
};

struct atomic_directory {
	char *path, *staging_path;
	mode_t file_mode;
	VEC(struct directory_entry) entries;
};

/* `file_mode` is as for atomic_file_create(). Whoever may read the files may enter. */
void atomic_directory_init(struct atomic_directory *directory, const char *path, mode_t file_mode);
/* Adds a file, which holds a descriptor until the directory is closed. */
struct error *atomic_directory_add(struct atomic_directory *directory, const char *name,
				   struct sink *sink);
/*
 * Puts the directory at its path. With `replaces`, it deletes the flat directory that is there. No
 * other thread may be running, since signals wait until it is done.
 */
struct error *atomic_directory_commit(struct atomic_directory *directory, bool replaces);
/* Discards the files unless they were committed. Safe on all zeros. */
void atomic_directory_close(struct atomic_directory *directory);
