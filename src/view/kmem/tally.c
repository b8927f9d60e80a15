#include "view/kmem/tally.h"

#include "capture/cpus.h"

static inline void volume_add(struct volume *volume, uint64_t bytes)
{
	volume->count++;
	volume->bytes += bytes;
}

struct volume tally_allocated(const struct allocator_tally *tally)
{
	struct volume all = { 0 };

	for (size_t fate = 0; fate < ALLOCATION_FATE_COUNT; fate++) {
		if (fate != ALLOCATION_FAILED) {
			all.count += tally->fates[fate].count;
			all.bytes += tally->fates[fate].bytes;
		}
	}
	all.count -= tally->remainders;
	return all;
}

static void add_stray_free(struct allocation_sink *sink, const struct stray_free *stray)
{
	struct kmem_tally *tally = container_of(sink, struct kmem_tally, sink);

	if (filter_admits_time(tally->session->filter, stray->time))
		volume_add(&tally->of[stray->allocator].stray_frees, stray->bytes);
}

static inline void add_to_row(struct kmem_rows *rows, uint64_t identity,
			      const struct allocation *allocation, bool is_hit,
			      bool is_freed_elsewhere)
{
	struct row_key key = { identity };

	if (allocation->allocator == ALLOCATOR_PAGE)
		key = (struct row_key){ identity, allocation->gfp_flags, allocation->order,
					allocation->migrate_type };

	struct kmem_row *row = rows_get(rows, &key);

	if (allocation->time >= row->time) {
		row->time = allocation->time;
		row->site = allocation->site;
		row->pointer = allocation->pointer;
	}
	row->hits += is_hit;
	row->bytes += allocation->bytes;
	row->requested += allocation->requested;
	row->cross_cpu_frees += is_freed_elsewhere;
}

static void count_node(const struct kmem_tally *tally, struct allocator_tally *own,
		       const struct allocation *allocation)
{
	size_t cpu = (uint32_t)allocation->cpu;
	int64_t node = (cpu < tally->nodes.count ? tally->nodes.items[cpu] : 0) - 1;

	own->unknown_node += node < 0;
	own->cross_node += node >= 0 && node != allocation->node;
}

static void count_pages(struct kmem_tally *tally, const struct allocation *allocation)
{
	page_names_gfp(&tally->page_names, allocation->gfp_flags);
	tally->pages[allocation->order]
		    [page_names_migrate_type(&tally->page_names, allocation->migrate_type)]++;
}

static void add_allocation(struct allocation_sink *sink, const struct allocation *allocation,
			   struct resolver *resolver)
{
	struct kmem_tally *tally = container_of(sink, struct kmem_tally, sink);
	struct allocator_tally *own = &tally->of[allocation->allocator];
	const struct kmem_options *options = tally->options;
	const struct filter *filter = tally->session->filter;

	if (unlikely(filter) &&
	    !(filter_admits_thread(filter, allocation->thread, allocation->comm) &&
	      filter_admits_stack(filter, allocation->stack)))
		return;
	if (unlikely(filter) && !filter_admits_time(filter, allocation->time)) {
		if (allocation->fate == ALLOCATION_FREED)
			add_stray_free(sink,
				       &(struct stray_free){ allocation->allocator, allocation->end,
							     allocation->bytes });
		return;
	}

	enum allocation_fate fate = allocation_fate_within(allocation, filter);
	bool is_freed_elsewhere =
		fate == ALLOCATION_FREED && allocation->free_cpu != allocation->cpu;

	if (unlikely(fate == ALLOCATION_FAILED)) {
		volume_add(&own->fates[fate], allocation->requested);
		return;
	}
	volume_add(&own->fates[fate], allocation->bytes);
	own->remainders += allocation->is_remainder;
	own->requested += allocation->requested;
	own->cross_cpu_frees += is_freed_elsewhere;
	if (allocation->node >= 0)
		count_node(tally, own, allocation);
	if (options->only_live && fate != ALLOCATION_LIVE)
		return;

	/* A block that was split counts once, but the part that is live may be any. */
	bool is_hit = !allocation->is_remainder || options->only_live;

	if (allocation->allocator == ALLOCATOR_PAGE && is_hit)
		count_pages(tally, allocation);
	if (options->tables[BY_CALLER])
		add_to_row(&own->rows[BY_CALLER], allocation->site->index, allocation, is_hit,
			   is_freed_elsewhere);
	if (options->tables[BY_ADDRESS])
		add_to_row(&own->rows[BY_ADDRESS], allocation->pointer, allocation, true,
			   is_freed_elsewhere);
}

static void read_nodes(struct kmem_tally *tally)
{
	struct cursor feature = header_feature(tally->session->header, FEATURE_NUMA_TOPOLOGY);

	feature_each(&feature) {
		struct numa_node node = feature_numa_node(&feature);
		cpu_list cpus = { 0 };

		cpus_parse_recorded(node.cpus, &cpus);
		vec_each(cpu, &cpus) {
			vec_extend(&tally->nodes, (size_t)*cpu + 1);
			tally->nodes.items[*cpu] = (int64_t)node.number + 1;
		}
		vec_free(&cpus);
	}
}

void kmem_tally_init(struct kmem_tally *tally, struct session *session,
		     const struct kmem_options *options, const bool *shown)
{
	bool names_slab_sites = options->tables[BY_CALLER] && !options->raw_addresses;

	*tally = (struct kmem_tally){
		.sink = { .wants_stacks = filter_needs_stacks(session->filter),
			  .ignores_caches = true,
			  .names_no_sites = !names_slab_sites && !shown[ALLOCATOR_PAGE],
			  .add = add_allocation,
			  .add_stray_free = add_stray_free },
		.session = session,
		.options = options,
	};
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
		tally->sink.ignores[i] = !shown[i];
	if (shown[ALLOCATOR_PAGE])
		page_names_init(&tally->page_names, session->header);
	if (header_has(session->header, FEATURE_NUMA_TOPOLOGY))
		read_nodes(tally);
}

void kmem_tally_free(struct kmem_tally *tally)
{
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
		for (size_t table = 0; table < KMEM_TABLE_COUNT; table++)
			rows_free(&tally->of[i].rows[table]);
	page_names_free(&tally->page_names);
	vec_free(&tally->nodes);
}
