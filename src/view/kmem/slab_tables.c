#include "view/kmem/tables.h"

enum {
	NAME_WIDTH = 34
};

static void out_site(struct outbuf *out, const struct kmem_tally *tally,
		     struct allocation_site *site)
{
	const struct frame *frame = tally->options->raw_addresses
					    ? NULL
					    : allocation_site_frame(site, tally->session->resolver);

	if (frame && frame->symbol) {
		out_name(out, frame->function);
		out_printf(out, "+%" PRIx64, frame->address - frame->symbol->start);
	} else {
		out_printf(out, "%#" PRIx64, site->address);
	}
}

static void out_row(struct outbuf *out, const struct kmem_tally *tally, enum kmem_table table,
		    const struct kmem_row *row)
{
	out_char(out, ' ');

	size_t start = out->size;

	if (table == BY_CALLER)
		out_site(out, tally, row->site);
	else
		out_printf(out, "%#" PRIx64, row->pointer);
	out_pad(out, start, -NAME_WIDTH);
	out_printf(out, " | %9" PRIu64 "/%-5" PRIu64, row->bytes, row->bytes / row->hits);
	out_printf(out, " | %9" PRIu64 "/%-5" PRIu64, row->requested, row->requested / row->hits);
	out_printf(out, " | %8" PRIu64 " | %9" PRIu64 " | %6.3f%%\n", row->hits,
		   row->cross_cpu_frees, fragmentation(row->requested, row->bytes));
}

static struct error *print_table(const struct kmem_tally *tally, enum kmem_table table,
				 struct outbuf *out, const struct sink *output)
{
	static const char words[] = " %-*s | %-15s | %-15s | %-8s | %-9s | %s\n";
	const struct kmem_rows *rows = &tally->of[ALLOCATOR_SLAB].rows[table];
	size_t count = MIN(rows->all.count, tally->options->most_lines[table]);
	bool is_live = tally->options->only_live;

	out_table_rule(out);
	out_printf(out, words, NAME_WIDTH, table == BY_CALLER ? "Callsite" : "Alloc Ptr",
		   is_live ? "Live_alloc/Per" : "Total_alloc/Per",
		   is_live ? "Live_req/Per" : "Total_req/Per", "Hit", "Ping-pong", "Frag");
	out_table_rule(out);
	for (size_t i = 0; i < count; i++) {
		out_row(out, tally, table, rows->all.items[i]);
		TRY(sink_flush_if_full(output, out));
	}
	if (count < rows->all.count)
		out_printf(out, words, NAME_WIDTH, "...", "...", "...", "...", "...", "...");
	out_table_rule(out);
	return NULL;
}

static void out_volume(struct outbuf *out, const char *label, struct volume volume)
{
	out_printf(out, "%-30s: %16" PRIu64 "   [ %16" PRIu64 " bytes ]\n", label, volume.count,
		   volume.bytes);
}

static void out_summary(struct outbuf *out, const struct allocator_tally *tally, bool is_partial)
{
	const struct volume all = tally_allocated(tally), *fates = tally->fates;

	out_text(out, "\nSUMMARY (SLAB allocator)\n========================\n");
	out_printf(out, "Total bytes requested: %" PRIu64 "\n", tally->requested);
	out_printf(out, "Total bytes allocated: %" PRIu64 "\n", all.bytes);
	out_printf(out, "Total bytes freed:     %" PRIu64 "\n", fates[ALLOCATION_FREED].bytes);
	out_printf(out, "Net total bytes allocated: %" PRIu64 "\n", fates[ALLOCATION_LIVE].bytes);
	out_printf(out, "Total bytes wasted on internal fragmentation: %" PRId64 "\n",
		   (int64_t)(all.bytes - tally->requested));
	out_printf(out, "Internal fragmentation: %f%%\n",
		   fragmentation(tally->requested, all.bytes));
	out_printf(out, "Cross CPU frees: %" PRIu64 "/%" PRIu64 "\n", tally->cross_cpu_frees,
		   fates[ALLOCATION_FREED].count);
	if (tally->unknown_node)
		out_text(out,
			 "Cross node allocations: unknown, as the CPUs' nodes were not recorded\n");
	else
		out_printf(out, "Cross node allocations: %" PRIu64 "/%" PRIu64 "\n",
			   tally->cross_node, all.count);
	out_char(out, '\n');
	out_volume(out, is_partial ? "Live, or freed unobserved" : "Live at the end",
		   fates[ALLOCATION_LIVE]);
	out_volume(out, REUSED_LABEL, fates[ALLOCATION_REUSED]);
	out_volume(out, UNKNOWN_LABEL, fates[ALLOCATION_UNKNOWN]);
	out_volume(out, "Allocation failures", fates[ALLOCATION_FAILED]);
	out_printf(out, "%-30s: %16" PRIu64 "\n", "Frees with no allocation seen",
		   tally->stray_frees.count);
}

struct error *print_slab_tables(struct kmem_tally *tally, struct outbuf *out,
				const struct sink *output)
{
	for (enum kmem_table table = 0; table < KMEM_TABLE_COUNT; table++)
		if (tally->options->tables[table])
			TRY(print_table(tally, table, out, output));
	out_summary(out, &tally->of[ALLOCATOR_SLAB],
		    allocations_are_partial(tally->session->header));
	return sink_flush(output, out);
}
