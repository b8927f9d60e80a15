#include "view/kmem/kmem.h"

#include "pipeline/pipeline.h"
#include "view/kmem/tables.h"

static const struct {
	const char *name;
	struct error *(*print)(struct kmem_tally *tally, struct outbuf *out,
			       const struct sink *output);
} allocators[ALLOCATOR_COUNT] = {
	[ALLOCATOR_SLAB] = { "slab", print_slab_tables },
	[ALLOCATOR_PAGE] = { "page", print_page_tables },
};

struct kmem {
	struct kmem_tally tally;
	bool shown[ALLOCATOR_COUNT];
	row_orders orders[ALLOCATOR_COUNT][KMEM_TABLE_COUNT];
	const struct sink *output;
};

static void free_kmem(struct kmem *kmem)
{
	kmem_tally_free(&kmem->tally);
	for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
		for (size_t table = 0; table < KMEM_TABLE_COUNT; table++)
			vec_free(&kmem->orders[i][table]);
}

static struct error *choose_allocators(struct kmem *kmem, const struct header *header,
				       const bool *wanted)
{
	bool wants_all = !wanted[ALLOCATOR_SLAB] && !wanted[ALLOCATOR_PAGE];

	for (enum allocator i = 0; i < ALLOCATOR_COUNT; i++) {
		bool is_recorded = allocations_are_recorded(header, i);

		if (wanted[i] && !is_recorded)
			return error_new("%s holds no %s allocations; record them with 'dwell kmem "
					 "record --%s -- COMMAND'",
					 header->name, allocators[i].name, allocators[i].name);
		kmem->shown[i] = is_recorded && (wanted[i] || wants_all);
	}
	return allocations_check(header);
}

static bool is_sorted_by(const struct kmem *kmem, const struct kmem_sort *sort,
			 enum allocator allocator)
{
	return kmem->shown[allocator] && sort->allocators >> allocator & 1;
}

static struct error *unknown_key(const struct kmem *kmem, const struct kmem_sort *sort,
				 const char *key)
{
	scoped(outbuf_free) struct outbuf choices = { 0 };

	for (enum allocator i = 0; i < ALLOCATOR_COUNT; i++) {
		if (is_sorted_by(kmem, sort, i)) {
			out_printf(&choices, "; --%s has ", allocators[i].name);
			out_row_orders(&choices, i);
		}
	}
	return error_new("these tables have no sort key '%s'%s", key, outbuf_string(&choices));
}

static struct error *add_sort_key(struct kmem *kmem, const struct kmem_sort *sort, const char *key)
{
	bool is_known = false;

	for (enum allocator i = 0; i < ALLOCATOR_COUNT; i++) {
		const struct row_order *order =
			is_sorted_by(kmem, sort, i) ? row_order_find(key, i) : NULL;

		for (size_t table = 0; order && table < KMEM_TABLE_COUNT; table++)
			if (sort->tables >> table & 1)
				vec_push(&kmem->orders[i][table], order);
		is_known |= order != NULL;
	}
	return is_known ? NULL : unknown_key(kmem, sort, key);
}

static struct error *choose_orders(struct kmem *kmem, const struct kmem_options *options)
{
	vec_each(sort, &options->sorts) {
		autofree char *list = xstrdup(sort->keys);

		for (char *rest = list, *key; (key = strsep(&rest, ","));)
			TRY(add_sort_key(kmem, sort, key));
	}
	return NULL;
}

static void warn_of_limits(const struct kmem *kmem)
{
	const struct kmem_tally *tally = &kmem->tally;
	const struct session *session = tally->session;
	const bool *tables = tally->options->tables;

	if (kmem->shown[ALLOCATOR_PAGE] && (tables[BY_CALLER] || tables[BY_ADDRESS]) &&
	    !event_has(header_tracepoint(session->header, "kmem:mm_page_alloc"),
		       PERF_SAMPLE_CALLCHAIN))
		report_warning(session->reporter,
			       "the pages were recorded without stacks, so their call site is the "
			       "allocator itself; 'dwell kmem record --page' records them");
	if ((tally->of[ALLOCATOR_SLAB].fates[ALLOCATION_LIVE].count ||
	     tally->of[ALLOCATOR_PAGE].fates[ALLOCATION_LIVE].count) &&
	    allocations_are_partial(session->header))
		report_warning(session->reporter, PARTIAL_RECORDING_WARNING);
}

/* Within the pass, so that it can tell of the sites that have no name. */
static struct error *print(struct allocation_sink *sink)
{
	struct kmem *kmem = (struct kmem *)sink;
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
		if (!kmem->shown[i])
			continue;
		for (size_t table = 0; table < KMEM_TABLE_COUNT; table++)
			rows_sort(&kmem->tally.of[i].rows[table], &kmem->orders[i][table]);
		TRY(allocators[i].print(&kmem->tally, &out, kmem->output));
	}
	warn_of_limits(kmem);
	return NULL;
}

struct error *kmem_stat(struct session *session, const struct kmem_options *options,
			const struct sink *output)
{
	scoped(free_kmem) struct kmem kmem = { .output = output };

	TRY(choose_allocators(&kmem, session->header, options->allocators));
	TRY(choose_orders(&kmem, options));
	kmem_tally_init(&kmem.tally, session, options, kmem.shown);
	kmem.tally.sink.finish = print;

	scoped(close_consumer) struct consumer *pairing =
		allocations_open(session, &kmem.tally.sink);

	return pipeline_run(session, &pairing, 1);
}
