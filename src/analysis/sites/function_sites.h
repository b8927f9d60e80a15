/*
 * The entries of a function and every way out of it. A direct tail call is followed, also into a
 * library, since the call lasts until that code returns.
 */
#pragma once

#include "analysis/sites/scope_files.h"

/* `clones` is not empty. Sets the sites, whose paths go in the arena, and the goroutine's register.
 */
struct error *function_sites_find(struct scope_files *files, struct probed_file *file,
				  const file_function_list *clones, const struct reporter *reporter,
				  struct arena *arena, struct timed_code *timed);
