/* Files made from a recording. */
#pragma once

#include "base/atomic_file.h"
#include "format/header.h"

/* Refuses a path that is the recording's own. */
struct error *output_check(const struct header *header, const char *path);
/*
 * For text, which must replace no recording at all: `-o` names one in some commands, so it is
 * easily given to the others. `header` is NULL if none is being read.
 */
struct error *output_check_text(const struct header *header, const char *path);
/* Checks the path, and starts a file there that is no more readable than the recording. */
struct error *output_create(const struct header *header, const char *path,
			    struct atomic_file *file);
/* Likewise for text. With no `header`, as in a live run, only the user may read the file. */
struct error *output_create_text(const struct header *header, const char *path,
				 struct atomic_file *file);
