#include "view/kmem/page_names.h"

#include "base/text.h"

/* "KERNEL" for GFP_KERNEL, "ZERO" for __GFP_ZERO. Older kernels print no underscores. */
static const char *bare(const char *name)
{
	name += strspn(name, "_");
	return after_prefix(name, "GFP_") ?: name;
}

static uint64_t flag_value(const struct tp_names *flags, const char *name)
{
	for (size_t i = 0; flags && i < flags->count; i++)
		if (!strcmp(bare(flags->items[i].name), name))
			return flags->items[i].value;
	return 0;
}

/*
 * No format names the migrate types. Linux 4.4 swapped the second and third so that a type is just
 * the MOVABLE and RECLAIMABLE flags shifted down, for which it made those two flags neighbours.
 */
static bool is_movable_second(const struct tp_names *flags)
{
	uint64_t movable = flag_value(flags, "MOVABLE");
	uint64_t reclaimable = flag_value(flags, "RECLAIMABLE");

	return !movable || !reclaimable || reclaimable == movable << 1;
}

void page_names_init(struct page_names *names, const struct header *header)
{
	const struct event *event = header_tracepoint(header, "kmem:mm_page_alloc");
	const struct tp_field *field = event_field(event, "gfp_flags");

	*names = (struct page_names){ .printer = tp_printer_compile(event->format) };
	names->gfp_names = field ? tp_printer_flags(names->printer, field) : NULL;
	names->is_movable_second = is_movable_second(names->gfp_names);
}

void page_names_free(struct page_names *names)
{
	vec_each(text, &names->texts) {
		free((*text)->brief);
		free((*text)->full);
		free(*text);
	}
	vec_free(&names->texts);
	intmap_free(&names->texts_by_flags);
	tp_printer_free(names->printer);
}

enum migrate_type page_names_migrate_type(const struct page_names *names, uint8_t recorded)
{
	if (names->is_movable_second && (recorded == 1 || recorded == 2))
		return recorded == 1 ? MIGRATE_MOVABLE : MIGRATE_RECLAIMABLE;
	return MIN(recorded, MIGRATE_CMA_OR_ISOLATED);
}

/* The forms that readers of perf's tables know. A flag that has none keeps its name. */
static const char *abbreviation(const char *name)
{
	static const char *const known[][2] = {
		{ "ACCOUNT", "AC" },
		{ "ATOMIC", "A" },
		{ "COMP", "C" },
		{ "DIRECT_RECLAIM", "DR" },
		{ "DMA", "D" },
		{ "DMA32", "D32" },
		{ "FS", "F" },
		{ "HARDWALL", "HW" },
		{ "HIGH", "H" },
		{ "HIGHMEM", "HM" },
		{ "HIGHUSER", "HU" },
		{ "HIGHUSER_MOVABLE", "HUM" },
		{ "IO", "I" },
		{ "KERNEL", "K" },
		{ "KERNEL_ACCOUNT", "KAC" },
		{ "KSWAPD_RECLAIM", "KR" },
		{ "MEMALLOC", "MA" },
		{ "MOVABLE", "M" },
		{ "NOFS", "NF" },
		{ "NOIO", "NI" },
		{ "NOMEMALLOC", "NMA" },
		{ "NORETRY", "NR" },
		{ "NOWAIT", "NW" },
		{ "NOWARN", "NWR" },
		{ "RECLAIM", "R" },
		{ "RECLAIMABLE", "RC" },
		{ "THISNODE", "TN" },
		{ "TRANSHUGE", "THP" },
		{ "TRANSHUGE_LIGHT", "THL" },
		{ "USER", "U" },
		{ "WRITE", "WR" },
		{ "ZERO", "Z" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcmp(known[i][0], bare(name)))
			return known[i][1];
	return bare(name);
}

static char *spell(const struct tp_names *names, uint64_t flags, bool is_brief)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (size_t i = 0; names && i < names->count; i++) {
		const struct tp_name *flag = &names->items[i];

		if (!flag->value || flag->value & ~flags)
			continue;
		out_text(&out, out.size ? "|" : "");
		out_name(&out, is_brief ? abbreviation(flag->name) : flag->name);
		flags &= ~flag->value;
	}
	if (flags)
		out_printf(&out, "%s0x%" PRIx64, out.size ? "|" : "", flags);
	return xstrdup(out.size ? outbuf_string(&out) : "none");
}

const struct gfp_text *page_names_gfp(struct page_names *names, uint64_t flags)
{
	struct gfp_text *text = intmap_get(&names->texts_by_flags, flags);

	if (unlikely(!text)) {
		text = xmalloc(sizeof(*text));
		*text = (struct gfp_text){ flags, spell(names->gfp_names, flags, true),
					   spell(names->gfp_names, flags, false) };
		names->longest_brief = MAX(names->longest_brief, strlen(text->brief));
		intmap_put(&names->texts_by_flags, flags, text);
		vec_push(&names->texts, text);
	}
	return text;
}

static int compare_flags(const void *a, const void *b)
{
	return ORDER((*(struct gfp_text *const *)a)->flags, (*(struct gfp_text *const *)b)->flags);
}

void out_gfp_legend(struct outbuf *out, struct page_names *names)
{
	vec_sort(&names->texts, compare_flags);
	out_text(out, "#\n# GFP flags\n# ---------\n");
	vec_each(text, &names->texts)
		out_printf(out, "# %08" PRIx64 ": %*s: %s\n", (*text)->flags,
			   (int)names->longest_brief, (*text)->brief, (*text)->full);
}
