/* Where the dynamic loader would find a library, by the order that ld.so(8) gives. */
#pragma once

#include "analysis/sites/probed_file.h"

/*
 * `user` needs the library, and `program` is what runs; both may be NULL. With a pid, it searches
 * in that process's root and environment. The caller frees the path; NULL if there is none.
 */
char *library_search(const char *name, const struct probed_file *user,
		     const struct probed_file *program, pid_t pid);
/* "libz.so.1.3" goes by "libz.so.1", "libz" and "z" too. */
bool library_goes_by(const char *file_name, const char *name);
/* The text of the next dynamic entry with this tag, or NULL. Start with `*index` at 0. */
const char *next_dynamic_text(const struct probed_file *file, int64_t tag, int *index);
