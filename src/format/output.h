/* Files made from a recording. */
#pragma once

#include "base/atomic_file.h"
#include "format/header.h"

/* Starts one that is no more readable than the recording. Refuses the recording's own path. */
struct error *output_create(const struct header *header, const char *path,
			    struct atomic_file *file);
