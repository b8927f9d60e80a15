#include "analysis/sites/probed_file.h"
#include "symbols/elf_symbols.h"

static void read_markers(Elf *elf, segment_list segments)
{
	struct probed_file file = { .code.elf = elf, .segments = segments };

	probed_file_markers(&file);
	vec_free(&file.markers);
	arena_free(&file.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *image = xmemdup(data, size);
	scoped(outbuf_free) struct outbuf mini_image = { 0 };
	struct symbol_table table = { 0 };
	segment_list segments = { 0 };
	struct elf_rows target = { .rows = &table.rows };
	Elf *elf, *mini;

	elf_version(EV_CURRENT);
	elf = elf_memory(image, size);
	elf_build_id(elf);
	elf_segments(elf, &segments);
	target.segments = segments.count ? &segments : NULL;
	mini = elf_unpack_mini_symbols(elf, &mini_image);
	elf_add_symbols(&target, mini);
	elf_add_symbols(&target, elf);
	elf_add_plt_entries(&target, elf);
	if (segments.count)
		read_markers(elf, segments);
	symbol_table_finish(&table);
	vec_each(row, &table.rows)
		symbol_table_find(&table, row->start);
	symbol_table_free(&table);
	intmap_free(&target.resolvers);
	vec_free(&segments);
	elf_end(mini);
	elf_end(elf);
	return 0;
}
