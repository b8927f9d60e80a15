/* Where a function was inlined, by the file's DWARF. */
#pragma once

#include "analysis/sites/name_offers.h"
#include "analysis/sites/probed_file.h"

/*
 * Adds the other functions that hold a copy. Given the function's own code, it is quick: of a large
 * file it reads only that code's unit and the first few megabytes.
 */
void find_inlined_copies(struct probed_file *file, const char *name,
			 const struct file_function *own, struct name_offers *hosts);
