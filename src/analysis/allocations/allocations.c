#include "analysis/allocations/allocations.h"

#include "analysis/allocations/allocation_origins.h"
#include "analysis/allocations/allocation_sites.h"
#include "analysis/shared.h"
#include "format/losses.h"
#include "format/pause_record.h"
#include "tracepoint/catalog.h"

enum {
	ZERO_SIZE_POINTER = 16, /* what kmalloc(0) returns */
	CACHED_NAMES = 256,
};

/* What shows that a site's frees have no trace, as against a few that were missed. */
enum {
	STARTING_TIME = 20 * NS_PER_MS, /* in which the recorder may still be enabling events */
	FEWEST_UNTRACED_FREES = 3,
	MOST_FREES_PER_UNTRACED = 10,
};

struct live_allocation {
	struct allocation allocation;
	uint64_t lost_before;
	bool has_free;
	uint8_t order; /* of the pages that this part of the block has */
};

typedef VEC(struct live_allocation *) live_list;

struct allocation_pairing {
	struct consumer consumer;
	struct session *session;
	const void *key; /* that it is shared under */
	struct allocation_sink *sinks;
	bool wants_stacks, wants_caches; /* some sink does */
	struct resolver *resolver;	 /* of the thread that is consuming */
	struct allocation_event *events; /* by index */
	struct origin_finder *finders;	 /* by worker */
	bool has_slab_objects;
	uint8_t largest_order;
	uint64_t page_size, lost, malformed;
	uint64_t first_time; /* of an allocation */
	struct pause_state pause;

	struct intmap live[ALLOCATOR_COUNT]; /* by pointer */
	live_list spare;
	struct arena arena;
	struct allocation_sites sites;
	struct bytes cache_names[CACHED_NAMES]; /* interned; they spare the pool's lock */
};

static inline const struct allocation_event *event_of(const struct allocation_pairing *pairing,
						      const struct sample *sample)
{
	return &pairing->events[sample->record.event->index];
}

static inline bool has_origin(const struct allocation_pairing *pairing,
			      const struct allocation_event *event)
{
	return event->side == SIDE_ALLOCATE &&
	       (event->allocator == ALLOCATOR_PAGE || pairing->wants_stacks);
}

/* Leaves an origin in `out` for each sample that has one. */
static struct error *find_origins(struct consumer *consumer, const struct batch *batch,
				  struct outbuf *out)
{
	const struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);

	batch_each(at, batch) {
		if (at->record.type != PERF_RECORD_SAMPLE ||
		    !has_origin(pairing, event_of(pairing, at)))
			continue;

		struct allocation_origin origin =
			origin_find(&pairing->finders[batch->worker], batch->resolver,
				    event_of(pairing, at), at, pairing->wants_stacks);

		out_bytes(out, &origin, sizeof(origin));
	}
	return NULL;
}

static inline uint64_t field_or(const struct tp_field *field, struct bytes payload,
				uint64_t otherwise)
{
	return field ? tp_field_integer(field, payload) : otherwise;
}

static const char *cache_of(struct allocation_pairing *pairing,
			    const struct allocation_event *event, struct bytes payload)
{
	if (!event->cache || !pairing->wants_caches)
		return NULL;

	struct bytes name = tp_field_string(event->cache, payload);

	if (!name.size)
		return NULL;

	struct bytes *known =
		&pairing->cache_names[hash_bytes(name.data, name.size) % CACHED_NAMES];

	if (unlikely(known->size != name.size || memcmp(known->data, name.data, name.size) != 0))
		*known = (struct bytes){ (const uint8_t *)strpool_intern(pairing->session->strings,
									 (const char *)name.data,
									 name.size),
					 name.size };
	return (const char *)known->data;
}

static inline struct live_allocation *new_live(struct allocation_pairing *pairing)
{
	return pairing->spare.count ? pairing->spare.items[--pairing->spare.count]
				    : arena_alloc(&pairing->arena, sizeof(struct live_allocation));
}

static inline void yield(struct allocation_pairing *pairing, struct live_allocation *live,
			 enum allocation_fate fate, uint64_t end)
{
	live->allocation.fate = fate;
	live->allocation.end = MAX(end, live->allocation.time);
	sink_each(sink, pairing->sinks)
		sink->add(sink, &live->allocation, pairing->resolver);
	vec_push(&pairing->spare, live);
}

static inline void describe(struct allocation_pairing *pairing,
			    const struct allocation_event *event, const struct sample *sample,
			    const struct allocation_origin *origin, struct allocation *allocation)
{
	struct bytes payload = sample->record.raw;
	uint64_t site = origin ? origin->address : tp_field_integer(event->call_site, payload);

	allocation->allocator = event->allocator;
	allocation->thread = sample->thread;
	allocation->comm = sample->comm;
	allocation->time = sample->record.time;
	allocation->cpu = sample->record.cpu;
	allocation->free_cpu = -1;
	allocation->order = (uint8_t)field_or(event->order, payload, 0);
	allocation->requested =
		field_or(event->requested, payload, pairing->page_size << allocation->order);
	allocation->bytes = field_or(event->bytes, payload, allocation->requested);
	allocation->gfp_flags = field_or(event->gfp_flags, payload, 0);
	allocation->node = (int32_t)field_or(event->node, payload, UINT64_MAX);
	allocation->migrate_type = (uint8_t)field_or(event->migrate_type, payload, 0);
	allocation->backs_recorded_objects =
		origin && origin->is_for_slab && pairing->has_slab_objects;
	allocation->is_remainder = false;
	allocation->site = allocation_sites_get(&pairing->sites, site, sample->kernel_maps);
	allocation->cache = cache_of(pairing, event, payload);
	allocation->stack = origin ? origin->stack : NULL;
}

static inline void on_allocation(struct allocation_pairing *pairing,
				 const struct allocation_event *event, const struct sample *sample,
				 uint64_t pointer, const struct allocation_origin *origin)
{
	struct live_allocation *live = new_live(pairing);

	describe(pairing, event, sample, origin, &live->allocation);
	live->allocation.pointer = pointer;
	live->lost_before = pairing->lost;
	live->has_free = event->has_free;
	pairing->first_time = MIN(pairing->first_time, sample->record.time);
	live->order = live->allocation.order;
	pairing->largest_order = MAX(pairing->largest_order, live->order);
	if (unlikely(pointer == event->nothing)) {
		live->allocation.bytes = 0;
		yield(pairing, live, ALLOCATION_FAILED, NO_TIME);
		return;
	}

	struct live_allocation *earlier =
		intmap_put(&pairing->live[event->allocator], pointer, live);

	if (unlikely(earlier)) {
		earlier->allocation.site->untraced_frees +=
			earlier->lost_before == pairing->lost &&
			earlier->allocation.time - pairing->first_time >= STARTING_TIME;
		yield(pairing, earlier, ALLOCATION_REUSED, sample->record.time);
	}
}

/* Leaves `block` its lower half, and returns the upper. */
static struct live_allocation *halve(struct allocation_pairing *pairing,
				     struct live_allocation *block)
{
	struct live_allocation *upper = new_live(pairing);

	block->order--;
	block->allocation.bytes /= 2;
	block->allocation.requested /= 2;
	*upper = *block;
	upper->allocation.pointer += UINT64_C(1) << block->order;
	upper->allocation.is_remainder = true;

	struct live_allocation *other =
		intmap_put(&pairing->live[ALLOCATOR_PAGE], upper->allocation.pointer, upper);

	if (other)
		yield(pairing, other, ALLOCATION_UNKNOWN, NO_TIME);
	return upper;
}

/*
 * The kernel may split a block and free it in parts, as alloc_pages_exact() does. Makes these pages
 * a part of their own, if a larger block has them. A block starts at a multiple of its size.
 */
static void split_off_pages(struct allocation_pairing *pairing, uint64_t frame, unsigned order)
{
	for (unsigned size = order; size <= pairing->largest_order; size++) {
		struct live_allocation *block =
			intmap_get(&pairing->live[ALLOCATOR_PAGE], frame >> size << size);

		if (!block || block->order < size)
			continue;
		while (block->order > order) {
			struct live_allocation *upper = halve(pairing, block);

			block = frame >= upper->allocation.pointer ? upper : block;
		}
		return;
	}
}

static inline void on_free(struct allocation_pairing *pairing, const struct allocation_event *event,
			   const struct sample *sample, uint64_t pointer)
{
	struct bytes payload = sample->record.raw;

	if (event->has_frame_numbers)
		split_off_pages(pairing, pointer,
				(unsigned)tp_field_integer(event->order, payload));

	struct live_allocation *live = intmap_remove(&pairing->live[event->allocator], pointer);

	if (likely(live)) {
		live->allocation.site->seen_frees++;
		live->allocation.free_cpu = sample->record.cpu;
		if (!live->allocation.cache)
			live->allocation.cache = cache_of(pairing, event, payload);
		yield(pairing, live, ALLOCATION_FREED, sample->record.time);
	} else {
		struct stray_free stray = { event->allocator, sample->record.time };

		if (event->order)
			stray.bytes = pairing->page_size << tp_field_integer(event->order, payload);
		sink_each(sink, pairing->sinks)
			if (sink->add_stray_free)
				sink->add_stray_free(sink, &stray);
	}
}

static inline void on_sample(struct allocation_pairing *pairing,
			     const struct allocation_event *event, const struct sample *sample,
			     const struct allocation_origin *origin)
{
	struct bytes payload = sample->record.raw;
	uint64_t pointer = tp_field_integer(event->pointer, payload);

	if (unlikely(payload.size < event->least_size ||
		     field_or(event->order, payload, 0) > LARGEST_PAGE_ORDER))
		pairing->malformed++;
	else if (unlikely(pointer == ZERO_SIZE_POINTER && event->allocator == ALLOCATOR_SLAB))
		return;
	else if (event->side == SIDE_ALLOCATE)
		on_allocation(pairing, event, sample, pointer, origin);
	else if (pointer != event->nothing)
		on_free(pairing, event, sample, pointer);
}

static int compare_ages(const void *left, const void *right)
{
	const struct allocation *a = &(*(struct live_allocation *const *)left)->allocation;
	const struct allocation *b = &(*(struct live_allocation *const *)right)->allocation;

	return ORDER(a->time, b->time) ?: ORDER(a->allocator, b->allocator) ?: ORDER(a->pointer, b->pointer);
}

/* As with kfree_rcu() and the bulk calls, which have no tracepoint. */
static bool frees_untraced(const struct allocation_site *site)
{
	return site->untraced_frees >= FEWEST_UNTRACED_FREES &&
	       site->untraced_frees * MOST_FREES_PER_UNTRACED >=
		       site->untraced_frees + site->seen_frees;
}

static enum allocation_fate fate_of_unfreed(const struct live_allocation *live, uint64_t lost)
{
	return live->has_free && live->lost_before == lost && !frees_untraced(live->allocation.site)
		       ? ALLOCATION_LIVE
		       : ALLOCATION_UNKNOWN;
}

/* `lost` is how many events have been lost by now, or UINT64_MAX if that cannot be known. */
static void yield_unfreed(struct allocation_pairing *pairing, uint64_t lost)
{
	live_list remaining = { 0 };

	for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
		intmap_each(slot, &pairing->live[i])
			vec_push(&remaining, slot->value);
		intmap_free(&pairing->live[i]);
	}
	vec_sort(&remaining, compare_ages);
	vec_each(live, &remaining)
		yield(pairing, *live, fate_of_unfreed(*live, lost), NO_TIME);
	vec_free(&remaining);
}

static bool is_allocators(const void *self, const struct event *event)
{
	const struct allocation_pairing *pairing = self;

	return pairing->events[event->index].side != NOT_AN_ALLOCATION;
}

/* Anything may be freed in a pause. One that lasts to the end is just an earlier end. */
static void on_side_record(struct allocation_pairing *pairing, const struct record *record)
{
	enum pause_change change = pause_follow(&pairing->pause, pairing->session->header, record,
						is_allocators, pairing);

	if (change == PAUSE_GOES_ON || change == PAUSE_ENDS)
		yield_unfreed(pairing, UINT64_MAX);
	else if (record->type == PERF_RECORD_LOST && !record_is_lost_names(record))
		pairing->lost += record_lost_count(record);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);
	const struct allocation_origin *origins = (const struct allocation_origin *)out->data;

	pairing->resolver = batch->resolver;
	batch_each(at, batch) {
		if (unlikely(at->record.type != PERF_RECORD_SAMPLE)) {
			on_side_record(pairing, &at->record);
			continue;
		}

		const struct allocation_event *event = event_of(pairing, at);

		if (event->side != NOT_AN_ALLOCATION)
			on_sample(pairing, event, at,
				  has_origin(pairing, event) ? origins++ : NULL);
	}
	return NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);

	return pairing->events[event->index].side == NOT_AN_ALLOCATION ? NEED_NOTHING : NEED_RECORD;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_LOST || type == PERF_RECORD_READ;
}

static struct error *finish(struct consumer *consumer)
{
	struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);
	/* A buffer that is still full at the end has no LOST record, but shows in the total. */
	uint64_t lost = MAX(pairing->lost, pairing->session->quality.lost);
	bool misses_some = pairing->pause.is_paused && !pairing->pause.is_total;

	pairing->resolver = pairing->session->resolver;
	yield_unfreed(pairing, misses_some ? UINT64_MAX : lost);
	if (pairing->malformed)
		report_warning(pairing->session->reporter,
			       "skipped, as their fields are cut short or impossible: %" PRIu64
			       " of the allocator's events",
			       pairing->malformed);
	return sinks_finish(pairing->sinks);
}

static void free_pairing(struct consumer *consumer)
{
	struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);

	analysis_withdraw(pairing->session, pairing->key);
	sinks_free(pairing->sinks);
	for (size_t i = 0; i < pairing->session->workers; i++)
		origin_finder_free(&pairing->finders[i]);
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
		intmap_free(&pairing->live[i]);
	allocation_sites_free(&pairing->sites);
	vec_free(&pairing->spare);
	arena_free(&pairing->arena);
	free(pairing->finders);
	free(pairing->events);
	free(pairing);
}

static struct consumer *new_pairing(struct session *session, const void *key, const bool *ignores)
{
	const struct header *header = session->header;
	struct allocation_pairing *pairing = xcalloc(1, sizeof(*pairing));

	pairing->consumer = (struct consumer){ .needs = needs,
					       .wants_record = wants_record,
					       .consume = consume,
					       .finish = finish,
					       .free = free_pairing };
	pairing->session = session;
	pairing->key = key;
	pairing->first_time = NO_TIME;
	pairing->page_size = tp_catalog_page_size(header->formats);
	pairing->finders = xcalloc(session->workers, sizeof(*pairing->finders));
	pairing->events = xcalloc(header->events.count, sizeof(*pairing->events));
	vec_each(event, &header->events) {
		struct allocation_event plan = allocation_event_of(header, *event);

		if (ignores[plan.allocator])
			continue;
		pairing->events[(*event)->index] = plan;
		pairing->has_slab_objects |=
			plan.side == SIDE_ALLOCATE && plan.allocator == ALLOCATOR_SLAB;
	}
	analysis_share(session, key, &pairing->consumer);
	return &pairing->consumer;
}

struct consumer *allocations_open(struct session *session, struct allocation_sink *sink)
{
	/* What one allocator yields depends on whether the other is followed. */
	static const char keys[2][2];
	const void *key = &keys[sink->ignores[ALLOCATOR_SLAB]][sink->ignores[ALLOCATOR_PAGE]];
	struct consumer *consumer =
		analysis_join(session, key) ?: new_pairing(session, key, sink->ignores);
	struct allocation_pairing *pairing =
		container_of(consumer, struct allocation_pairing, consumer);

	sinks_append(&pairing->sinks, sink);
	pairing->wants_stacks |= sink->wants_stacks;
	pairing->wants_caches |= !sink->ignores_caches;
	consumer->wants_kernel_symbols |= !sink->names_no_sites;
	vec_each(event, &session->header->events)
		if (has_origin(pairing, &pairing->events[(*event)->index]))
			consumer->work = find_origins;
	return consumer;
}
