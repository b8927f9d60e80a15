/*
 * The files whose code a process runs, or a command would: the program first, then its libraries
 * in the loader's order. Nothing is run to find them, and libraries are looked for only if needed.
 */
#pragma once

#include "analysis/sites/call_sites.h"
#include "analysis/sites/probed_file.h"

typedef VEC(struct probed_file *) probed_file_list;

/* Set `scope`, and leave the rest zero. */
struct scope_files {
	const struct site_scope *scope;
	probed_file_list loaded, others;
	bool has_libraries;
};

/* Makes the program the first of `loaded`. */
struct error *scope_files_open_program(struct scope_files *files);
/* After that, adds each library that can be read. */
void scope_files_open_libraries(struct scope_files *files);
/* By a path, or by a name such as "libc" or "libz.so.1", loaded or where dlopen() would look. */
struct error *scope_files_find(struct scope_files *files, const char *name,
			       struct probed_file **file);
void scope_files_free(struct scope_files *files);
