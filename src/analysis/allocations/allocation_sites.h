/* The places in code that called an allocator, each kept once. */
#pragma once

#include "analysis/allocations/allocation_events.h"

/* All zeros is an empty set. */
struct allocation_sites {
	struct hashset all;	   /* by address and binary */
	struct intmap most_recent; /* by address */
	struct arena arena;
};

struct allocation_site *allocation_sites_add(struct allocation_sites *sites, uint64_t address,
					     const struct maps *kernel_maps);
void allocation_sites_free(struct allocation_sites *sites);

static inline struct allocation_site *allocation_sites_get(struct allocation_sites *sites,
							   uint64_t address,
							   const struct maps *kernel_maps)
{
	struct allocation_site *site = intmap_get(&sites->most_recent, address);

	return likely(site && site->kernel_maps == kernel_maps)
		       ? site
		       : allocation_sites_add(sites, address, kernel_maps);
}
