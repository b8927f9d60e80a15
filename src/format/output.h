/* Files made from a recording. */
#pragma once

#include "base/atomic_file.h"
#include "format/header.h"

/* Refuses a path that is the recording's own. */
struct error *output_check(const struct header *header, const char *path);
/* For text: `-o` names a recording in some commands, so it is easily given to the others. */
struct error *output_check_text(const char *path);
/* Checks the path, and starts a file there that is no more readable than the recording. */
struct error *output_create(const struct header *header, const char *path,
			    struct atomic_file *file);
