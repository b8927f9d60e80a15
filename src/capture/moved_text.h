/*
 * Anonymous code in the place of a file's text, as when a program moves itself to huge pages. The
 * file's other segments are still mapped around it, as they are not once a library is unloaded.
 */
#pragma once

#include "capture/process_maps.h"

/* If `code` is such text, makes it a mapping of that file, and returns the path. Otherwise NULL. */
const char *restore_moved_text(const struct process_maps *maps, struct mmap2_head *code);
/* Likewise tells, by the maps that the process has now. */
bool is_in_loaded_text(const struct mmap2_head *code);
