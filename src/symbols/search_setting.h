/* Where searches may look: --symfs, the build-id caches, and this machine's own kernel. */
#pragma once

#include "base/vec.h"
#include "symbols/binary.h"

/* Names at the top of a --symfs folder, where an archive puts what it holds. */
#define KERNEL_IMAGE_NAME "vmlinux"
#define KERNEL_LIST_PATH "/proc/kallsyms"

struct search_setting {
	struct symbol_options options;
	struct recorded_system system;
	string_list caches;  /* folders in the layout of perf's ~/.debug */
	bool is_same_system; /* no --symfs, and this machine has the recorded release and
				architecture */
};

void search_setting_init(struct search_setting *setting, const struct symbol_options *options,
			 const struct recorded_system *system);
void search_setting_free(struct search_setting *setting);
/* `path` below `root`, which ".." cannot leave. */
RETURNS_MEMORY char *path_under(const char *root, const char *path);
/* Where a path of the recorded machine is here: under --symfs, if that was given. */
RETURNS_MEMORY char *rooted_path(const struct search_setting *setting, const char *path);
/* "ROOT/.build-id/ab/cdef...SUFFIX" */
RETURNS_MEMORY char *path_in_cache(const char *root, const struct build_id *id, const char *suffix);
/* The path without the " (deleted)" that the kernel adds to a file that was unlinked. */
RETURNS_MEMORY char *undeleted_path(const char *path);
