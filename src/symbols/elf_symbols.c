#include "symbols/elf_symbols.h"

#include "base/text.h"
#include "symbols/unpack.h"

enum {
	DATA_PAGE_SIZE = 4096
};

/*
 * The kernel lays out a module's lasting code from its start, in the order of the sections. It
 * sizes the PLT and the trampolines as it loads, so nothing after those has a known place.
 */
static void place_module_code(Elf *elf, placement_list *placements)
{
	uint64_t used = 0;

	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const GElf_Shdr *header = &section.header;
		struct section_placement *placement =
			&placements->items[elf_ndxscn(section.handle)];

		if (!strcmp(section.name, ".plt") ||
		    !strcmp(section.name, ".text.ftrace_trampoline"))
			return;
		if (!(header->sh_flags & SHF_EXECINSTR) || starts_with(section.name, ".init"))
			continue;
		placement->is_loaded = true;
		placement->shift = roundup(used, MAX(header->sh_addralign, 1));
		placement->end = used = placement->shift + header->sh_size;
	}
}

/* A label in code names nothing past its section. One that ends .data marks what follows. */
static uint64_t reach_of_labels(const GElf_Shdr *section)
{
	uint64_t end = section->sh_addr + section->sh_size;

	return section->sh_flags & SHF_WRITE ? roundup(end, DATA_PAGE_SIZE) + DATA_PAGE_SIZE : end;
}

void elf_place_sections(Elf *elf, placement_list *placements)
{
	GElf_Ehdr file;
	bool is_module = gelf_getehdr(elf, &file) && file.e_type == ET_REL;

	vec_extend(placements, 1);
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const GElf_Shdr *header = &section.header;

		vec_push(placements,
			 (struct section_placement){ .is_loaded = !is_module &&
								  header->sh_flags & SHF_ALLOC,
						     .takes_labels = strstr(section.name, "text") ||
								     strstr(section.name, "data"),
						     .end = reach_of_labels(header) });
	}
	if (is_module)
		place_module_code(elf, placements);
}

/* Arm and RISC-V assemblers mark code and data with $x, $d and their like. */
static bool is_assembler_mark(const char *name)
{
	return name[0] == '$' || starts_with(name, ".L");
}

static bool names_a_place(const struct elf_symbol *symbol,
			  const struct section_placement *placement)
{
	unsigned visibility = GELF_ST_VISIBILITY(symbol->entry.st_other);

	switch (GELF_ST_TYPE(symbol->entry.st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return true;
	case STT_NOTYPE:
		return placement->takes_labels && visibility != STV_HIDDEN &&
		       visibility != STV_INTERNAL && !is_assembler_mark(symbol->name);
	default:
		return false;
	}
}

void elf_add_row(struct elf_rows *target, struct symbol_row row)
{
	uint64_t size = row.end > row.start ? row.end - row.start : 0;

	if (target->segments && !segments_offset(target->segments, row.start, &row.start))
		return;
	row.end = row.start + size;
	vec_push(target->rows, row);
}

/* Of a function's several names, the shortest is the one that its callers wrote. */
static void note_resolver(struct elf_rows *target, uint64_t address, const char *name)
{
	const char *known = intmap_get(&target->resolvers, address);

	if (!known || strlen(name) < strlen(known))
		intmap_put(&target->resolvers, address, (void *)name);
}

static void add_table(struct elf_rows *target, Elf *elf, Elf_Scn *section,
		      const placement_list *placements)
{
	struct elf_symbol_reader reader = elf_symbol_reader(elf, section);
	uint64_t thumb_bit = elf_machine(elf) == EM_ARM;
	/* GNU ld lists what it made local after the last file, which then has no name. */
	size_t first_hidden = SIZE_MAX;

	vec_reserve(target->rows, target->rows->count + reader.count);
	for (size_t i = 0; i < reader.count; i++) {
		const struct section_placement *placement;
		struct elf_symbol symbol = { 0 };
		bool has_name = elf_read_symbol(&reader, i, &symbol);
		uint64_t start, size;

		if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FILE)
			first_hidden = has_name ? SIZE_MAX : target->rows->count;
		if (!has_name || symbol.section >= placements->count)
			continue;
		placement = &placements->items[symbol.section];
		if (!placement->is_loaded || !names_a_place(&symbol, placement))
			continue;
		start = symbol.entry.st_value + placement->shift;
		size = symbol.entry.st_size;
		if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC)
			start &= ~thumb_bit;
		if (GELF_ST_TYPE(symbol.entry.st_info) == STT_GNU_IFUNC)
			note_resolver(target, start, symbol.name);
		elf_add_row(target, (struct symbol_row){
					    .start = start,
					    .end = size ? start + size : placement->end,
					    .name = symbol.name,
					    .binding = GELF_ST_BIND(symbol.entry.st_info),
					    .has_size = size,
					    .is_function = GELF_ST_TYPE(symbol.entry.st_info) ==
							   STT_FUNC });
	}
	for (size_t i = first_hidden; i < target->rows->count; i++)
		target->rows->items[i].was_global = true;
}

void elf_add_symbols(struct elf_rows *target, Elf *elf)
{
	static const uint32_t types[] = { SHT_SYMTAB, SHT_DYNSYM };
	placement_list placements = { 0 };
	struct elf_section table;

	elf_place_sections(elf, &placements);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (elf_section_of_type(elf, types[i], &table))
			add_table(target, elf, table.handle, &placements);
	vec_free(&placements);
}

bool elf_has_folding_linker(Elf *elf)
{
	struct elf_section section;

	if (elf_section_named(elf, ".note.gnu.gold-version", &section))
		return true;
	if (!elf_section_named(elf, ".comment", &section))
		return false;

	struct bytes comment = elf_section_bytes(&section);

	return comment.data && (memmem(comment.data, comment.size, "LLD ", 4) ||
				memmem(comment.data, comment.size, "mold ", 5));
}

/* A file's local symbols follow its name. A linker adds the hidden ones after any file's. */
void elf_read_files_of_statics(Elf *elf, const segment_list *segments, struct intmap *files)
{
	struct elf_section table;
	const char *file = NULL;

	if (!elf_section_of_type(elf, SHT_SYMTAB, &table))
		return;

	struct elf_symbol_reader reader = elf_symbol_reader(elf, table.handle);
	uint64_t thumb_bit = elf_machine(elf) == EM_ARM, offset;

	for (size_t i = 0; i < MIN(reader.count, table.header.sh_info); i++) {
		struct elf_symbol symbol = { 0 };
		bool has_name = elf_read_symbol(&reader, i, &symbol);
		unsigned type = GELF_ST_TYPE(symbol.entry.st_info);

		/* Rust names its units of code generation, which say nothing. */
		if (type == STT_FILE)
			file = has_name && !strstr(symbol.name, "-cgu.") ? symbol.name : NULL;
		else if (file && type == STT_FUNC && !GELF_ST_VISIBILITY(symbol.entry.st_other) &&
			 segments_offset(segments, symbol.entry.st_value & ~thumb_bit, &offset))
			intmap_put(files, offset, (void *)file);
	}
}

Elf *elf_unpack_mini_symbols(Elf *elf, struct outbuf *image)
{
	struct elf_section section;

	if (elf_section_named(elf, ".gnu_debugdata", &section) &&
	    unpack(elf_section_bytes(&section), image))
		return elf_memory(image->data, image->size);
	outbuf_free(image);
	return NULL;
}
