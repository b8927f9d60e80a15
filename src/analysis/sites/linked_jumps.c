#include "analysis/sites/linked_jumps.h"

#include "analysis/sites/function_choice.h"
#include "base/text.h"
#include "symbols/elf_symbols.h"

/* "" if no section has the link address. */
static const char *section_at(const struct probed_file *file, uint64_t address)
{
	for (struct elf_section section = { 0 }; elf_next_section(file->code.elf, &section);)
		if (section.header.sh_flags & SHF_ALLOC && section.header.sh_type != SHT_NOBITS &&
		    address - section.header.sh_addr < section.header.sh_size)
			return section.name;
	return "";
}

/* Rust reaches the other crates of its own file through slots that have an address and no name. */
static bool find_own_code(const struct probed_file *file, uint64_t slot, uint64_t *offset)
{
	struct elf_section section;
	GElf_Rela entry;

	if (file->arch != ARCH_X86_64 || !elf_section_named(file->code.elf, ".rela.dyn", &section))
		return false;

	Elf_Data *data = elf_getdata(section.handle, NULL);

	for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
		if (entry.r_offset == slot && GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE)
			return segments_offset(&file->segments, (uint64_t)entry.r_addend, offset);
	return false;
}

static void read_slot(struct probed_file *file, uint64_t address, struct jump_ends *ends)
{
	got_slot_list slots = { 0 };
	uint64_t offset;

	elf_read_got_slots(file->code.elf, &slots);

	const struct got_slot *slot = got_slot_at(&slots, address);

	if (slot && slot->name)
		ends->symbol = xstrdup(slot->name);
	else if (find_own_code(file, address, &offset))
		vec_push(&ends->places, (struct code_place){ file, offset });
	vec_free(&slots);
}

static void add_if_exported(struct probed_file *file, struct jump_ends *ends)
{
	file_function_list found = { 0 };
	struct error *error = functions_named(file, ends->symbol, NAME_IN_FULL, &found);

	if (!error && found.count && found.items[0].is_global)
		vec_push(&ends->places, (struct code_place){ file, found.items[0].start });
	error_free(error);
	vec_free(&found);
}

void jump_ends_find(struct scope_files *files, struct probed_file *file,
		    const struct disassembly *code, const struct instruction *jump,
		    struct jump_ends *ends)
{
	if (jump->has_target) {
		const char *section = section_at(file, jump->target + code->link_bias);
		const struct symbol *stub = binary_symbol(file->binary, jump->target, 0);

		if (!starts_with(section, ".plt") && strcmp(section, ".iplt") != 0)
			vec_push(&ends->places, (struct code_place){ file, jump->target });
		else if (stub && ends_with(stub->mangled, "@plt"))
			ends->symbol = xstrndup(stub->mangled, strcspn(stub->mangled, "@"));
	} else if (jump->has_reference &&
		   starts_with(section_at(file, jump->reference + code->link_bias), ".got")) {
		read_slot(file, jump->reference + code->link_bias, ends);
	}
	if (!ends->symbol)
		return;
	error_free(scope_files_open_program(files));
	if (files->loaded.count)
		scope_files_open_libraries(files);
	/* Which of them the loader chose need not be known: only that one's returns will match. */
	add_if_exported(file, ends);
	vec_each(other, &files->loaded)
		if ((*other)->arch == file->arch && !probed_file_is_same(*other, file))
			add_if_exported(*other, ends);
}

void jump_ends_free(struct jump_ends *ends)
{
	vec_free(&ends->places);
	free(ends->symbol);
}
