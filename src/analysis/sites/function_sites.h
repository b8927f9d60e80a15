/*
 * The entries of a function and every way out of it. A direct tail call is followed within the
 * file, since the call lasts until that code returns.
 */
#pragma once

#include "analysis/sites/call_sites.h"
#include "analysis/sites/probed_file.h"

/* `clones` is not empty. Sets the sites and the goroutine's register. */
struct error *function_sites_find(struct probed_file *file, const file_function_list *clones,
				  struct timed_code *timed);
