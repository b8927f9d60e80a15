/*
 * The text of the source files that debug information names. Each is read once, and only if it is
 * a regular file. Lines are counted as compilers count them. For one thread at a time.
 */
#pragma once

#include <time.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "base/vec.h"

struct source_file {
	char *path;
	struct error *failure; /* why it has no lines; or NULL */
	struct timespec modified;
	struct outbuf text;
	VEC(size_t) starts; /* of each line */
};

/* All zeros is an empty set. */
struct source_files {
	struct hashset by_path;
};

const struct source_file *source_files_get(struct source_files *files, const char *path);
void source_files_free(struct source_files *files);
/* Counted from 1, and without its end; the rest of the file follows. NULL data if there is none. */
struct bytes source_file_line(const struct source_file *file, uint32_t number);
