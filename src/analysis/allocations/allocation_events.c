#include "analysis/allocations/allocation_events.h"

#include "analysis/recording_scope.h"

const struct allocation_tracepoint allocation_tracepoints[] = {
	{ "kmem:kmalloc", ALLOCATOR_SLAB, "kmem:kfree" },
	{ "kmem:kmalloc_node", ALLOCATOR_SLAB, "kmem:kfree", .is_optional = true },
	{ "kmem:kfree", ALLOCATOR_SLAB },
	{ "kmem:kmem_cache_alloc", ALLOCATOR_SLAB, "kmem:kmem_cache_free" },
	{ "kmem:kmem_cache_alloc_node", ALLOCATOR_SLAB, "kmem:kmem_cache_free",
	  .is_optional = true },
	{ "kmem:kmem_cache_free", ALLOCATOR_SLAB },
	{ "kmem:mm_page_alloc", ALLOCATOR_PAGE, "kmem:mm_page_free" },
	{ "kmem:mm_page_free", ALLOCATOR_PAGE },
	{ 0 },
};

static const struct tp_field *take_field(struct allocation_event *plan, const struct event *event,
					 const char *name)
{
	const struct tp_field *field = event_field(event, name);

	if (field)
		plan->least_size = MAX(plan->least_size, field->offset + field->size);
	return field;
}

static bool plan_slab_fields(struct allocation_event *plan, const struct event *event)
{
	plan->pointer = take_field(plan, event, "ptr");
	plan->call_site = take_field(plan, event, "call_site");
	plan->requested = take_field(plan, event, "bytes_req");
	plan->bytes = take_field(plan, event, "bytes_alloc");
	plan->node = take_field(plan, event, "node");
	plan->cache = take_field(plan, event, "name");
	/* Linux 5.12 recorded the name's address, which is of no use in a file. */
	if (plan->cache && plan->cache->kind != TP_STRING)
		plan->cache = NULL;
	return plan->pointer &&
	       (plan->side == SIDE_FREE || (plan->call_site && plan->requested && plan->bytes));
}

static bool plan_page_fields(struct allocation_event *plan, const struct event *event)
{
	const struct tp_field *pfn = take_field(plan, event, "pfn");

	plan->pointer = pfn ?: take_field(plan, event, "page");
	plan->order = take_field(plan, event, "order");
	plan->migrate_type = take_field(plan, event, "migratetype");
	plan->has_frame_numbers = pfn;
	if (pfn)
		plan->nothing = pfn->size == 4 && !pfn->is_signed ? UINT32_MAX : UINT64_MAX;
	return plan->pointer && plan->order;
}

struct allocation_event allocation_event_of(const struct header *header, const struct event *event)
{
	for (const struct allocation_tracepoint *known = allocation_tracepoints; known->name;
	     known++) {
		/* An event that was asked for twice reports everything twice, so take the first. */
		if (header_tracepoint(header, known->name) != event)
			continue;

		struct allocation_event plan = {
			.side = known->freed_by ? SIDE_ALLOCATE : SIDE_FREE,
			.allocator = known->allocator,
			.has_free = known->freed_by && header_tracepoint(header, known->freed_by),
		};

		plan.gfp_flags = take_field(&plan, event, "gfp_flags");
		if (plan.allocator == ALLOCATOR_SLAB ? plan_slab_fields(&plan, event)
						     : plan_page_fields(&plan, event))
			return plan;
	}
	return (struct allocation_event){ 0 };
}

bool allocations_are_recorded(const struct header *header, enum allocator allocator)
{
	vec_each(event, &header->events) {
		struct allocation_event plan = allocation_event_of(header, *event);

		if (plan.side == SIDE_ALLOCATE && plan.allocator == allocator)
			return true;
	}
	return false;
}

bool allocations_have_frees(const struct header *header)
{
	vec_each(event, &header->events)
		if (allocation_event_of(header, *event).has_free)
			return true;
	return false;
}

bool allocations_are_partial(const struct header *header)
{
	return scope_leaves_out_tasks(header) || scope_leaves_out_cpus(header);
}

struct error *allocations_check(const struct header *header)
{
	static const char cure[] = "record them with 'dwell kmem record [--page] -g -- COMMAND'";

	vec_each(each, &header->events) {
		const struct event *event = *each;

		if (allocation_event_of(header, event).side == NOT_AN_ALLOCATION)
			continue;
		if (event_skips_occurrences(event))
			return error_new(
				"%s holds only a sample of the kernel's allocations (-c or "
				"-F), which cannot be paired with their frees; %s",
				header->name, cure);
		if (!event_has(event, PERF_SAMPLE_TIME | PERF_SAMPLE_RAW))
			return error_new("%s lacks the times or fields of its allocations; %s",
					 header->name, cure);
	}
	if (allocations_are_recorded(header, ALLOCATOR_SLAB) ||
	    allocations_are_recorded(header, ALLOCATOR_PAGE))
		return NULL;
	return error_new("%s holds no kernel allocations; %s", header->name, cure);
}
