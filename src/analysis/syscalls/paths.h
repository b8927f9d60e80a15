/*
 * The paths that system calls act on, as far as chdir and rename have shown them. A relative one
 * starts from where its process, or the first ancestor that was traced, was when tracing began.
 */
#pragma once

#include "analysis/syscalls/syscalls.h"

enum path_effect {
	PATH_NO_EFFECT,
	PATH_CHANGE_DIRECTORY,
	PATH_RENAME,
	PATH_UNSHARE,
};

enum path_effect path_effect_of(const char *name);

/* Threads may share one. */
struct working_directory {
	const char *path;   /* interned; NULL while it is the start */
	const void *origin; /* the same for those that had the same start */
	uint64_t losses;
	size_t renames_seen;
};

struct rename {
	const char *from, *to; /* NULL if they were not captured, so that any file may have moved */
	const void *origin;    /* of those paths, if they are relative */
	bool is_exchange;
};

/* Every rename so far. Who holds a path applies those that are new to it when it is next used. */
struct renames {
	VEC(struct rename) all;
	struct strpool *strings;
};

/* What `path` is called after the renames from `first` on; NULL if that is unknown. */
const char *renames_apply(const struct renames *renames, size_t first, const void *origin,
			  const char *path);
void working_directory_update(struct working_directory *directory, const struct renames *renames,
			      uint64_t losses);

/* Sets the call's `file` from its first path, once `strings` and `files` are filled. */
void syscall_resolve_path(struct syscall_call *call, const struct working_directory *directory,
			  struct strpool *strings);
/* Of a chdir or a rename that has ended in any way. */
void paths_leave(enum path_effect effect, const struct syscall_call *call,
		 struct working_directory *directory, struct renames *renames);
