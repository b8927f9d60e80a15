/* Names PLT entries after the function whose address the loader puts in their GOT slot. */
#include <limits.h>

#include "symbols/elf_symbols.h"

static const struct plt_layout {
	uint16_t machine;
	uint32_t jump_slot, indirect; /* relocation types */
	uint8_t header_size, entry_size;
	uint8_t guarded_entry_size; /* with branch protection, if that differs */
} layouts[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE, 16, 16 },
	{ EM_386, R_386_JMP_SLOT, R_386_IRELATIVE, 16, 16 },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_IRELATIVE, 32, 16, 24 },
	{ EM_ARM, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE, 20, 12 },
	{ EM_S390, R_390_JMP_SLOT, R_390_IRELATIVE, 32, 32 },
	{ EM_RISCV, R_RISCV_JUMP_SLOT, R_RISCV_IRELATIVE, 32, 16 },
};

struct plt {
	struct elf_rows *target;
	const struct plt_layout *layout;
	got_slot_list slots; /* by address */
	size_t entries;
	bool has_tls_trampoline; /* which follows the entries, and is as long as the header */
};

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

/* A large program has a million relative relocations, and the linker puts those first. */
static int count_relative(Elf *elf, const struct elf_section *relocations)
{
	struct elf_section dynamic;
	uint64_t count = 0, address = 0;
	GElf_Dyn entry;

	if (!elf_section_of_type(elf, SHT_DYNAMIC, &dynamic))
		return 0;
	for (int i = 0; gelf_getdyn(elf_getdata(dynamic.handle, NULL), i, &entry); i++) {
		if (entry.d_tag == DT_RELACOUNT)
			count = entry.d_un.d_val;
		else if (entry.d_tag == DT_RELA)
			address = entry.d_un.d_ptr;
	}
	return address == relocations->header.sh_addr && count < INT_MAX ? (int)count : 0;
}

static void read_slots(struct plt *plt, Elf *elf, const char *section_name, bool is_for_plt)
{
	struct elf_symbol_reader symbols;
	struct elf_section section;
	GElf_Rela relocation;
	Elf_Data *data;

	if (!elf_section_named(elf, section_name, &section))
		return;
	data = elf_getdata(section.handle, NULL);
	symbols = elf_symbol_reader(elf, elf_getscn(elf, section.header.sh_link));
	for (int i = count_relative(elf, &section); data && read_relocation(data, i, &relocation);
	     i++) {
		struct got_slot slot = { .address = relocation.r_offset, .has_entry = is_for_plt };
		uint32_t type = GELF_R_TYPE(relocation.r_info);
		struct elf_symbol symbol;

		if (type == plt->layout->indirect) {
			slot.name =
				intmap_get(&plt->target->resolvers, (uint64_t)relocation.r_addend);
		} else if (type != (is_for_plt ? plt->layout->jump_slot : R_X86_64_GLOB_DAT)) {
			plt->has_tls_trampoline |= is_for_plt;
			continue;
		} else if (elf_read_symbol(&symbols, GELF_R_SYM(relocation.r_info), &symbol)) {
			slot.name = symbol.name;
		}
		plt->entries += is_for_plt;
		vec_push(&plt->slots, slot);
	}
}

static int compare_slots(const void *a, const void *b)
{
	return ORDER(((const struct got_slot *)a)->address, ((const struct got_slot *)b)->address);
}

const struct got_slot *got_slot_at(const got_slot_list *slots, uint64_t address)
{
	struct got_slot key = { .address = address };

	return slots->count ? bsearch(&key, slots->items, slots->count, sizeof(key), compare_slots)
			    : NULL;
}

static void add_entry(struct plt *plt, uint64_t start, uint64_t size, const struct got_slot *slot)
{
	elf_add_row(plt->target, (struct symbol_row){ .start = start,
						      .end = start + size,
						      .name = slot->name ? slot->name : "",
						      .binding = STB_GLOBAL,
						      .has_size = true,
						      .is_plt_entry = true });
}

/* Entries lie in the order of their slots, which is not always that of the relocations. */
static void add_in_order(struct plt *plt, const GElf_Shdr *section, uint64_t header_size)
{
	const struct plt_layout *layout = plt->layout;
	uint64_t room = section->sh_size - header_size, start = section->sh_addr + header_size;
	uint64_t trampoline = plt->has_tls_trampoline ? header_size : 0;
	uint64_t size = layout->entry_size;

	if (layout->guarded_entry_size &&
	    room == plt->entries * layout->guarded_entry_size + trampoline)
		size = layout->guarded_entry_size;
	/* With any other length the layout is not the expected one, and the names would be wrong.
	 */
	if (room != plt->entries * size && room != plt->entries * size + trampoline)
		return;
	vec_each(slot, &plt->slots) {
		if (slot->has_entry) {
			add_entry(plt, start, size, slot);
			start += size;
		}
	}
}

/* Linkers for x86-64 have many layouts, but in each an entry holds a `jmp *SLOT(%rip)`. */
static void add_by_jumps(struct plt *plt, const struct elf_section *section)
{
	static const uint8_t jump[] = { 0xff, 0x25 }, short_entry_padding[] = { 0x66, 0x90 };
	const size_t jump_size = sizeof(jump) + sizeof(int32_t);
	const size_t short_entry_size = jump_size + sizeof(short_entry_padding);
	struct bytes code = elf_section_bytes(section);

	for (size_t at = 0; at + jump_size <= code.size; at++) {
		uint64_t address = section->header.sh_addr + at + jump_size;
		size_t size = plt->layout->entry_size;
		const struct got_slot *slot;
		uint32_t distance;

		if (memcmp(code.data + at, jump, sizeof(jump)) != 0)
			continue;
		distance = le32toh(load_u32(code.data + at + sizeof(jump), false));
		slot = got_slot_at(&plt->slots, address + (uint64_t)(int64_t)(int32_t)distance);
		if (at + short_entry_size <= code.size &&
		    !memcmp(code.data + at + jump_size, short_entry_padding,
			    sizeof(short_entry_padding)))
			size = short_entry_size;
		if (slot)
			add_entry(plt, section->header.sh_addr + at / size * size, size, slot);
	}
}

static void add_x86_64_entries(struct plt *plt, Elf *elf)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct elf_section section;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (elf_section_named(elf, names[i], &section))
			add_by_jumps(plt, &section);
}

/* False if there are none, or the machine is not known. */
static bool read_all_slots(struct plt *plt, Elf *elf)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].machine == elf_machine(elf))
			plt->layout = &layouts[i];
	if (!plt->layout)
		return false;
	read_slots(plt, elf, ".rela.plt", true);
	read_slots(plt, elf, ".rel.plt", true);
	if (elf_machine(elf) == EM_X86_64)
		read_slots(plt, elf, ".rela.dyn", false);
	vec_sort(&plt->slots, compare_slots);
	return plt->slots.count;
}

void elf_read_got_slots(Elf *elf, got_slot_list *slots)
{
	struct elf_rows no_resolvers = { 0 };
	struct plt plt = { .target = &no_resolvers };

	read_all_slots(&plt, elf);
	*slots = plt.slots;
}

void elf_add_plt_entries(struct elf_rows *target, Elf *elf)
{
	struct plt plt = { .target = target };
	bool is_x86_64 = elf_machine(elf) == EM_X86_64, is_split;
	struct elf_section section;

	if (!read_all_slots(&plt, elf))
		return;
	/* With branch tracking, calls enter at .plt.sec, and .plt is left to do the first binding.
	 */
	is_split = elf_section_named(elf, ".plt.sec", &section);
	if (is_x86_64)
		add_x86_64_entries(&plt, elf);
	else if (is_split)
		add_in_order(&plt, &section.header, 0);
	if ((!is_x86_64 || is_split) && elf_section_named(elf, ".plt", &section))
		add_in_order(&plt, &section.header, plt.layout->header_size);
	vec_free(&plt.slots);
}
