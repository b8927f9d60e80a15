#include "symbols/function_bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/binary_state.h"
#include "symbols/elf_symbols.h"

/* Four bytes from where they lie, which every linker writes unless the code model is large. */
static bool has_usual_addresses(const Dwarf_CIE *common)
{
	const char *letter = strchr(common->augmentation, 'R');

	return common->augmentation[0] == 'z' && letter && !strpbrk(letter, "PL") &&
	       common->augmentation_data_size &&
	       common->augmentation_data[common->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_entries(struct elf_rows *target, Elf *elf)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
	struct intmap usual = { 0 }; /* the common entries that are, by their offsets */
	struct elf_section section;
	Dwarf_CFI_Entry entry;
	Elf_Data *data;

	if (!ident || !elf_section_named(elf, ".eh_frame", &section) ||
	    !(data = elf_rawdata(section.handle, NULL)) || !data->d_buf)
		return;

	bool swap = (ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);

	for (Dwarf_Off at = 0, next; !dwarf_next_cfi(ident, data, true, at, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			if (has_usual_addresses(&entry.cie))
				intmap_put(&usual, at, data);
		} else if (intmap_get(&usual, entry.fde.CIE_pointer) &&
			   entry.fde.end - entry.fde.start >= (ptrdiff_t)(2 * sizeof(uint32_t))) {
			const uint8_t *field = entry.fde.start;
			uint64_t start = section.header.sh_addr +
					 (uint64_t)(field - (const uint8_t *)data->d_buf) +
					 (uint64_t)(int32_t)load_u32(field, swap);
			uint32_t size = load_u32(field + sizeof(uint32_t), swap);

			elf_add_row(target, (struct symbol_row){ start, start + size, "",
								 .has_size = true });
		}
	}
	intmap_free(&usual);
}

static void read_bounds(struct binary_state *state)
{
	struct elf_rows target = { .rows = &state->bounds.rows, .segments = &state->segments };

	if (state->search.code)
		add_entries(&target, state->search.code->elf);
	elfutils_check_memory();
	state->bounds.aliases = ALIAS_STRONGEST;
	if (state->bounds.rows.count)
		symbol_table_finish(&state->bounds);
}

const struct symbol *binary_nameless_function(struct binary *binary, uint64_t address)
{
	struct binary_state *state = state_of(binary);

	if (binary->identity.kind != BINARY_FILE ||
	    state->set->setting.options.splits_nameless_code)
		return NULL;
	if (unlikely(!state->has_bounds)) {
		load_once(state);
		pthread_mutex_lock(&state->lock);
		if (!state->has_bounds)
			read_bounds(state);
		state->has_bounds = true;
		pthread_mutex_unlock(&state->lock);
	}

	const struct symbol *found = symbol_table_find(&state->bounds, address);
	struct carried_code *code = found ? NULL : carried_code(state);

	return code ? carried_nameless_function(code, address) : found;
}
