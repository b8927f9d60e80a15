/* Where to probe a function's entry: a place that each call passes once, before it uses the stack.
 */
#pragma once

#include "analysis/sites/checked_code.h"

struct entry_site {
	uint64_t offset;
	/* Go's jump back to the start after its stack has grown, which is no loop; or 0. */
	uint64_t restart;
};

struct error *entry_site_find(const struct checked_code *checked, bool is_go,
			      struct entry_site *entry);
