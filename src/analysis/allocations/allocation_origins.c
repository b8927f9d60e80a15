#include "analysis/allocations/allocation_origins.h"

#include <fnmatch.h>

enum frame_role {
	ROLE_CALLER,
	ROLE_PAGE_ALLOCATOR,
	ROLE_SLAB_ALLOCATOR,
};

/* Matched after any leading underscores. Kernels add suffixes such as _noprof and .isra.0. */
static const struct role_pattern {
	const char *pattern;
	enum frame_role role;
} role_patterns[] = {
	{ "alloc_page_buffers*", ROLE_CALLER },
	{ "alloc_page*", ROLE_PAGE_ALLOCATOR },
	{ "alloc_frozen_pages*", ROLE_PAGE_ALLOCATOR },
	{ "get_free_page*", ROLE_PAGE_ALLOCATOR },
	{ "get_zeroed_page*", ROLE_PAGE_ALLOCATOR },
	{ "folio_alloc", ROLE_PAGE_ALLOCATOR },
	{ "folio_alloc_no*", ROLE_PAGE_ALLOCATOR },
	{ "folio_alloc_mpol*", ROLE_PAGE_ALLOCATOR },
	{ "vma_alloc_folio*", ROLE_PAGE_ALLOCATOR },
	{ "*trace*_mm_page_alloc*", ROLE_PAGE_ALLOCATOR },
	{ "alloc_slab_page*", ROLE_SLAB_ALLOCATOR },
	{ "allocate_slab*", ROLE_SLAB_ALLOCATOR },
	{ "new_slab*", ROLE_SLAB_ALLOCATOR },
	{ "slab_alloc*", ROLE_SLAB_ALLOCATOR },
	{ "kmalloc_large*", ROLE_SLAB_ALLOCATOR },
	{ "kmalloc_order*", ROLE_SLAB_ALLOCATOR },
	{ "kmem_getpages*", ROLE_SLAB_ALLOCATOR },
	{ "cache_grow*", ROLE_SLAB_ALLOCATOR },
	{ "*", ROLE_CALLER },
};

static enum frame_role role_of(struct origin_finder *finder, const struct frame *frame)
{
	const char *name = frame->function;

	if (!name)
		return ROLE_CALLER;

	const struct role_pattern *known = intmap_get(&finder->roles, (uintptr_t)name);

	if (unlikely(!known)) {
		for (known = role_patterns; known < &role_patterns[ARRAY_SIZE(role_patterns) - 1] &&
					    fnmatch(known->pattern, name + strspn(name, "_"), 0);)
			known++;
		intmap_put(&finder->roles, (uintptr_t)name, (void *)known);
	}
	return known->role;
}

/* The tracepoint itself lies in the allocator, whatever its function is called. */
static struct allocation_origin page_origin(struct origin_finder *finder, struct resolver *resolver,
					    const struct sample *sample)
{
	const struct record *record = &sample->record;

	for (size_t i = 0; i < record->callchain.count; i++) {
		uint64_t ip = words_at(record->callchain, i);

		if (ip == PERF_CONTEXT_KERNEL || ip == record->ip)
			continue;
		if (ip >= (uint64_t)PERF_CONTEXT_MAX)
			break;

		enum frame_role role =
			role_of(finder, resolver_address(resolver, sample, ip).frame);

		if (role != ROLE_PAGE_ALLOCATOR)
			return (struct allocation_origin){ ip, .is_for_slab = role ==
									      ROLE_SLAB_ALLOCATOR };
	}
	return (struct allocation_origin){ record->ip };
}

/* Where the site's callers begin. An unwinder can miss the site's own frame. */
static size_t first_caller(struct calls calls, const struct sample *sample, uint64_t site)
{
	for (size_t i = 0; i < calls.count; i++)
		if (calls.items[i].ip == site)
			return i + 1;
	return calls.count && calls.items[0].ip == sample->record.ip;
}

static const struct stack *stack_from(struct origin_finder *finder, struct resolver *resolver,
				      const struct sample *sample, uint64_t site)
{
	const struct frame *leaf = resolver_address(resolver, sample, site).frame;
	struct calls calls = resolver_walk(resolver, sample);

	finder->frames.count = 0;
	vec_push(&finder->frames, leaf);
	for (size_t i = first_caller(calls, sample, site); i < calls.count; i++)
		vec_push(&finder->frames, calls.items[i].frame);
	return resolver_stack(resolver, finder->frames.items, finder->frames.count, calls.end);
}

struct allocation_origin origin_find(struct origin_finder *finder, struct resolver *resolver,
				     const struct allocation_event *event,
				     const struct sample *sample, bool wants_stack)
{
	struct allocation_origin origin = { 0 };

	if (event->allocator == ALLOCATOR_PAGE)
		origin = page_origin(finder, resolver, sample);
	else
		origin.address = tp_field_integer(event->call_site, sample->record.raw);
	if (wants_stack)
		origin.stack = stack_from(finder, resolver, sample, origin.address);
	return origin;
}

void origin_finder_free(struct origin_finder *finder)
{
	intmap_free(&finder->roles);
	vec_free(&finder->frames);
}
