/* The answer for a command that ends: its critical path, and what ran beside that. */
#pragma once

#include "view/why/findings.h"

/* `all` is of wait-chain, and so has every thread's own running time. */
struct why_path path_of(struct why_group path, struct why_group all,
			const struct finding_options *options);
