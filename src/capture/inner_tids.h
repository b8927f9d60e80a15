/* A program in a container stores threads' ids as its own pid namespace numbers them. */
#pragma once

#include "base/hash.h"
#include "capture/target.h"

/* What the process calls itself in its own pid namespace; 0 unless it is running. */
pid_t innermost_pid(pid_t pid);

/* All zeros to begin with. */
struct inner_tids {
	struct intmap found; /* dwell's id by namespace and inner id; checked on each use */
};

/*
 * dwell's id for the thread that `viewer` calls `inner`, or 0 if none is found. Beyond the viewer's
 * process it looks in `others`, which may be NULL. In dwell's own namespace the answer is `inner`.
 */
pid_t inner_tids_find(struct inner_tids *self, struct target_thread viewer, uint32_t inner,
		      const struct target *others);
void inner_tids_free(struct inner_tids *self);
