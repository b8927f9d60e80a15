#include "analysis/allocations/allocation_sites.h"

/* A module may be loaded where another was, so an address alone does not tell sites apart. */
static const struct binary *binary_of(const struct allocation_site *site)
{
	const struct map *map = maps_find(site->kernel_maps, site->address);

	return map ? map->binary : NULL;
}

static bool is_same_site(const void *item, const void *key)
{
	const struct allocation_site *a = item, *b = key;

	return a->address == b->address && binary_of(a) == binary_of(b);
}

struct allocation_site *allocation_sites_add(struct allocation_sites *sites, uint64_t address,
					     const struct maps *kernel_maps)
{
	struct allocation_site key = { address, (uint32_t)sites->all.by_hash.count,
				       .kernel_maps = kernel_maps };
	uint64_t hash = hash_pointer(hash_mix(0, address), binary_of(&key));
	struct allocation_site *site = hashset_find(&sites->all, hash, is_same_site, &key);

	if (!site) {
		site = arena_copy(&sites->arena, &key, sizeof(key));
		hashset_add(&sites->all, hash, site);
	}
	site->kernel_maps = kernel_maps;
	intmap_put(&sites->most_recent, address, site);
	return site;
}

void allocation_sites_free(struct allocation_sites *sites)
{
	hashset_free(&sites->all);
	intmap_free(&sites->most_recent);
	arena_free(&sites->arena);
}

const struct frame *allocation_site_frame(struct allocation_site *site, struct resolver *resolver)
{
	if (unlikely(!site->frame)) {
		const struct sample then = { .kernel_maps = site->kernel_maps };

		site->frame = resolver_address(resolver, &then, site->address).frame;
	}
	return site->frame;
}

const char *allocation_site_name(struct allocation_site *site, struct resolver *resolver,
				 struct strpool *strings)
{
	if (unlikely(!site->name)) {
		const struct frame *frame = allocation_site_frame(site, resolver);
		autofree char *name = frame->symbol
					      ? xasprintf("%s+0x%" PRIx64, frame->function,
							  frame->address - frame->symbol->start)
					      : xasprintf("0x%" PRIx64, site->address);

		site->name = strpool_add(strings, name);
	}
	return site->name;
}
