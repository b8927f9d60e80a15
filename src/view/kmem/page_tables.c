#include "view/kmem/tables.h"

enum {
	KB = 1024,
	USUAL_LARGEST_ORDER = 10
};

static const struct {
	const char *brief, *heading;
} migrate_types[MIGRATE_TYPE_COUNT] = {
	[MIGRATE_UNMOVABLE] = { "UNMOVABL", "Unmovable" },
	[MIGRATE_RECLAIMABLE] = { "RECLAIM", "Reclaimable" },
	[MIGRATE_MOVABLE] = { "MOVABLE", "Movable" },
	[MIGRATE_RESERVED] = { "RESERVED", "Reserved" },
	[MIGRATE_CMA_OR_ISOLATED] = { "CMA/ISLT", "CMA/Isolated" },
};

static int gfp_width(const struct kmem_tally *tally)
{
	return (int)MAX(strlen("GFP flags"), tally->page_names.longest_brief);
}

static bool has_frame_numbers(const struct kmem_tally *tally)
{
	return event_field(header_tracepoint(tally->session->header, "kmem:mm_page_alloc"), "pfn");
}

static void out_row(struct outbuf *out, struct kmem_tally *tally, const struct kmem_row *row)
{
	struct page_names *names = &tally->page_names;
	const char *function =
		tally->options->raw_addresses
			? NULL
			: allocation_site_frame(row->site, tally->session->resolver)->function;

	out_printf(out, " %16" PRIu64 " | %9" PRIu64 " | %5d | %8s | %-*s | ", row->bytes / KB,
		   row->hits, row->key.order,
		   migrate_types[page_names_migrate_type(names, row->key.migrate_type)].brief,
		   gfp_width(tally), page_names_gfp(names, row->key.gfp_flags)->brief);
	if (function)
		out_name(out, function);
	else
		out_hex(out, row->site->address);
	out_char(out, '\n');
}

static struct error *print_table(struct kmem_tally *tally, enum kmem_table table,
				 struct outbuf *out, const struct sink *output)
{
	static const char words[] = " %-16s | %-9s | %-5s | %-8s | %-*s | %s\n";
	const struct kmem_rows *rows = &tally->of[ALLOCATOR_PAGE].rows[table];
	size_t count = MIN(rows->all.count, tally->options->most_lines[table]);
	bool is_numbered = has_frame_numbers(tally);

	out_char(out, '\n');
	out_table_rule(out);
	if (table == BY_ADDRESS)
		out_printf(out, " %-16s |", is_numbered ? "PFN" : "Page");
	out_printf(out, words, tally->options->only_live ? " Live alloc (KB)" : "Total alloc (KB)",
		   "Hits", "Order", "Mig.type", gfp_width(tally), "GFP flags", "Callsite");
	out_table_rule(out);
	for (size_t i = 0; i < count; i++) {
		if (table == BY_ADDRESS)
			out_printf(out, is_numbered ? " %16" PRIu64 " |" : " %016" PRIx64 " |",
				   rows->all.items[i]->pointer);
		out_row(out, tally, rows->all.items[i]);
		TRY(sink_flush_if_full(output, out));
	}
	if (count < rows->all.count) {
		if (table == BY_ADDRESS)
			out_printf(out, " %-16s |", "...");
		out_printf(out, words, "...", "...", "...", "...", gfp_width(tally), "...", "...");
	}
	out_table_rule(out);
	return NULL;
}

static void out_volume(struct outbuf *out, const char *label, struct volume volume)
{
	out_printf(out, "%-30s: %16" PRIu64 "   [ %16" PRIu64 " KB ]\n", label, volume.count,
		   volume.bytes / KB);
}

static struct volume sum(struct volume a, struct volume b)
{
	return (struct volume){ a.count + b.count, a.bytes + b.bytes };
}

static void out_summary(struct outbuf *out, const struct allocator_tally *tally)
{
	const struct volume *fates = tally->fates;

	out_text(out, "\nSUMMARY (page allocator)\n========================\n");
	out_volume(out, "Total allocation requests",
		   sum(tally_allocated(tally), fates[ALLOCATION_FAILED]));
	out_volume(out, "Total free requests", sum(fates[ALLOCATION_FREED], tally->stray_frees));
	out_char(out, '\n');
	out_volume(out, "Total alloc+freed requests", fates[ALLOCATION_FREED]);
	out_volume(out, "Total alloc-only requests", fates[ALLOCATION_LIVE]);
	out_volume(out, "Total free-only requests", tally->stray_frees);
	out_volume(out, REUSED_LABEL, fates[ALLOCATION_REUSED]);
	out_volume(out, UNKNOWN_LABEL, fates[ALLOCATION_UNKNOWN]);
	out_char(out, '\n');
	out_volume(out, "Total allocation failures", fates[ALLOCATION_FAILED]);
}

static size_t largest_order(const struct kmem_tally *tally)
{
	size_t largest = USUAL_LARGEST_ORDER;

	for (size_t order = largest; order <= LARGEST_PAGE_ORDER; order++)
		for (size_t type = 0; type < MIGRATE_TYPE_COUNT; type++)
			if (tally->pages[order][type])
				largest = order;
	return largest;
}

static void out_orders(struct outbuf *out, const struct kmem_tally *tally)
{
	out_text(out, "\nOrder");
	for (size_t type = 0; type < MIGRATE_TYPE_COUNT; type++)
		out_printf(out, "  %12s", migrate_types[type].heading);
	out_text(out, "\n-----");
	for (size_t type = 0; type < MIGRATE_TYPE_COUNT; type++)
		out_text(out, "  ------------");
	for (size_t order = 0, largest = largest_order(tally); order <= largest; order++) {
		out_printf(out, "\n%5zu", order);
		for (size_t type = 0; type < MIGRATE_TYPE_COUNT; type++) {
			if (tally->pages[order][type])
				out_printf(out, "  %12" PRIu64, tally->pages[order][type]);
			else
				out_printf(out, "  %12s", ".");
		}
	}
	out_char(out, '\n');
}

struct error *print_page_tables(struct kmem_tally *tally, struct outbuf *out,
				const struct sink *output)
{
	const bool *tables = tally->options->tables;

	if (tables[BY_CALLER] || tables[BY_ADDRESS])
		out_gfp_legend(out, &tally->page_names);
	for (enum kmem_table table = 0; table < KMEM_TABLE_COUNT; table++)
		if (tables[table])
			TRY(print_table(tally, table, out, output));
	out_summary(out, &tally->of[ALLOCATOR_PAGE]);
	out_orders(out, tally);
	return sink_flush(output, out);
}
