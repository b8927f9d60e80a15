#include "view/header/running_kernel.h"

#include "base/files.h"
#include "base/text.h"
#include "format/decode.h"
#include "rewrite/record/drained_records.h"
#include "rewrite/record/kernel.h"
#include "symbols/host.h"
#include "symbols/kallsyms.h"
#include "symbols/search_setting.h"

struct error *running_kernel_print_id(const struct sink *sink)
{
	struct build_id id = build_id_of_running_kernel();
	scoped(outbuf_free) struct outbuf out = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	if (!id.size)
		return error_new("the running kernel shows no build id in /sys/kernel/notes");
	out_printf(&out, "%s\n", build_id_text(&id, text));
	return sink_flush(sink, &out);
}

static void out_map(struct outbuf *out, struct binaries *binaries, const struct mmap_record *map)
{
	autofree char *path = xstrndup((const char *)map->path.data, map->path.size);
	bool is_kernel = starts_with(path, KERNEL_NAME);
	const char *bracketed =
		binaries_get(binaries, &(struct binary_identity){ BINARY_MODULE, path })
			->short_name;
	autofree char *module = xstrndup(bracketed + 1, strlen(bracketed) - 2);
	struct build_id id =
		is_kernel ? build_id_of_running_kernel() : build_id_of_running_module(module);
	char text[BUILD_ID_TEXT_SIZE];

	out_printf(out, "%-40s %16" PRIx64 " %16" PRIx64 " ", build_id_text(&id, text), map->start,
		   map->start + map->size);
	out_name(out, is_kernel ? KERNEL_NAME : path);
	out_char(out, '\n');
}

struct error *running_kernel_print_maps(const struct reporter *reporter, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf maps = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct binaries *binaries;

	TRY(binaries_new(&(struct symbol_options){ 0 }, &(struct recorded_system){ 0 }, &binaries));
	record_kernel(&(struct kernel_recording){ .reporter = reporter, .maps = &maps });
	records_each(header, outbuf_bytes(&maps)) {
		struct record record;

		record_start(&record, (const uint8_t *)header, false);

		struct mmap_record map = record_mmap(&record);

		out_map(&out, binaries, &map);
	}
	binaries_free(binaries);
	return sink_flush(sink, &out);
}

/* The list has no sizes, so a symbol ends where the next begins. False if there is none. */
static bool out_symbol(struct outbuf *out, const symbol_rows *rows, const char *name,
		       const char *short_name, const char *long_name)
{
	const struct symbol_row *found = symbol_row_named(rows, name);
	uint64_t end = UINT64_MAX;

	if (!found)
		return false;
	vec_each(row, rows)
		if (row->start > found->start)
			end = MIN(end, row->start);
	end = end == UINT64_MAX ? found->start : end;
	out_printf(out, ": %s %s %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n",
		   short_name, long_name, found->start, end, found->start, end);
	return true;
}

static bool out_module_symbol(struct outbuf *out, const struct kallsyms *list, const char *name)
{
	vec_each(module, &list->modules) {
		symbol_rows rows = { .items = list->module_rows.items + module->first,
				     .count = module->count };

		if (out_symbol(out, &rows, name, module->name, module->name))
			return true;
	}
	return false;
}

struct error *running_kernel_print_symbols(char *const *names, const struct sink *sink)
{
	scoped(kallsyms_free) struct kallsyms list = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(read_file(KERNEL_LIST_PATH, LONGEST_KALLSYMS, &list.text));
	TRY(kallsyms_parse(&list));
	if (!list.has_addresses)
		return error_new("%s hides its addresses: read it as root, or lower "
				 "kernel.kptr_restrict",
				 KERNEL_LIST_PATH);
	for (; *names; names++) {
		out_name(&out, *names);
		if (!out_symbol(&out, &list.kernel, *names, "[kernel]", KERNEL_NAME) &&
		    !out_module_symbol(&out, &list, *names))
			out_text(&out, ": not found\n");
	}
	return sink_flush(sink, &out);
}
