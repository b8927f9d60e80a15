/* The critical path as the timeline draws it: a few steps, each in one lane. */
#pragma once

#include "analysis/chains/path_pieces.h"
#include "base/outbuf.h"

struct lanes;

struct path_step {
	uint32_t lane;
	uint64_t start, end;
};

/* All zeros is an empty one. Each lane's steps add up to its share of the weight. */
struct path_steps {
	VEC(struct path_step) steps;
	uint64_t grain; /* pieces within this time were summed for each lane; or 0 */
};

/* Once the lanes have their numbers. */
void path_steps_find(struct path_steps *self, const struct path_pieces *path,
		     const struct lanes *lanes);
/* The members "path" and "pathGrain", with times from `origin`. */
void out_path_steps(struct outbuf *out, const struct path_steps *self, uint64_t origin);
