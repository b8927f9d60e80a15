/*
 * Who asked for a kernel's lock, and what the lock is called. The caller is the innermost frame
 * outside the code of locks and of the scheduler. That code is known by its names, since a
 * recording that carries its own names has no marks of sections.
 */
#pragma once

#include "analysis/locks/lock_waits.h"

/* Lives as long as its set. Each member may be NULL. */
struct kernel_lock_site {
	const struct lock_path *path;
	const struct frame *caller;
	const char *caller_name;
	const struct maps *kernel_maps;
};

enum {
	RECENT_LOCK_SITES = 512,
	RECENT_CHAIN_WORDS = LOCK_PATH_DEPTH + 2, /* with the marks of the kernel and the program */
};

struct recent_lock_site {
	const struct kernel_lock_site *site;
	const struct maps *kernel_maps;
	size_t size;
	uint64_t chain[RECENT_CHAIN_WORDS]; /* as recorded */
};

/* All zeros but for the first two is an empty one. For one thread at a time. */
struct kernel_lock_sites {
	struct strpool *strings;
	const struct lock_sink *wishes;
	struct hashset sites;
	struct intmap lock_code; /* whether it is, by function */
	struct intmap stacks;	 /* from the caller outwards, by the whole stack */
	struct intmap names;	 /* by address */
	const struct maps *named_maps;
	VEC(uint64_t) ips;
	struct arena arena;
	struct recent_lock_site recent[RECENT_LOCK_SITES];
};

const struct kernel_lock_site *kernel_lock_site(struct kernel_lock_sites *sites,
						const struct sample *sample,
						struct resolver *resolver);
const struct stack *kernel_lock_stack(struct kernel_lock_sites *sites,
				      const struct kernel_lock_site *site,
				      const struct stack *whole, struct resolver *resolver);
/* "tasklist_lock" or "zone_locks+0x40"; NULL if no variable is known to lie there. */
const char *kernel_lock_name(struct kernel_lock_sites *sites, const struct sample *sample,
			     uint64_t address);
void kernel_lock_sites_free(struct kernel_lock_sites *sites);
