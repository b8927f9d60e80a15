/* A pair that stands for a function: [LIB:][PROVIDER:]MARKER..MARKER, or SYS:EVENT..SYS:EVENT. */
#pragma once

#include "analysis/sites/scope_files.h"

/* The two dots, if the text is a pair; or NULL. */
const char *pair_separator(const char *text);
/* The texts of `timed` go in the arena. */
struct error *marker_sites_find(struct scope_files *files, const char *text, struct arena *arena,
				struct timed_code *timed);
