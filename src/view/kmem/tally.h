/* What `kmem stat` counts. With --time, the allocations in the window, as they are at its end. */
#pragma once

#include "view/kmem/kmem.h"
#include "view/kmem/page_names.h"

struct volume {
	uint64_t count, bytes;
};

struct allocator_tally {
	struct kmem_rows rows[KMEM_TABLE_COUNT];
	struct volume fates[ALLOCATION_FATE_COUNT]; /* of those that failed, the bytes asked for */
	struct volume stray_frees;
	uint64_t remainders; /* among the fates, as each part of a split block has its own */
	uint64_t requested, cross_cpu_frees;
	uint64_t cross_node, unknown_node; /* of those that asked for a node */
};

struct kmem_tally {
	struct allocation_sink sink;
	struct session *session;
	const struct kmem_options *options;
	struct allocator_tally of[ALLOCATOR_COUNT];
	uint64_t pages[LARGEST_PAGE_ORDER + 1][MIGRATE_TYPE_COUNT];
	struct page_names page_names;
	VEC(int64_t) nodes; /* by CPU: one more than its node, or 0 */
};

/* `shown` has one for each allocator, and the recording must hold those that are set. */
void kmem_tally_init(struct kmem_tally *tally, struct session *session,
		     const struct kmem_options *options, const bool *shown);
void kmem_tally_free(struct kmem_tally *tally);

/* All that did not fail. */
struct volume tally_allocated(const struct allocator_tally *tally);
