#include "symbols/dwarf_joined.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

enum {
	NAME_ROOM = 24,
	FIRST_SECTION = 2, /* after the null section and the names */
	SECTION_COUNT = FIRST_SECTION + UNIT_SECTION_COUNT,
	ID_SIZE = 8,
};

/* In LEB128, and far above any that a compiler counts up to. */
#define TOP_ENTRY_CODE 0xff, 0xff, 0x7f

struct empty_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTION_COUNT];
	char names[SECTION_COUNT][NAME_ROOM];
};

/* Where a unit lies in its section, and what its header says. */
struct unit_layout {
	Dwarf_Off top_entry, first_child, abbreviations;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
};

const char *unit_section_name(enum unit_section section)
{
	static const char *const names[UNIT_SECTION_COUNT] = {
		[UNIT_INFO] = "info",
		[UNIT_ABBREV] = "abbrev",
		[UNIT_STR_OFFSETS] = "str_offsets",
		[UNIT_RNGLISTS] = "rnglists",
		[UNIT_STR] = "str",
		[UNIT_ADDR] = "addr",
		[UNIT_RANGES] = "ranges",
	};

	return names[section];
}

static void to_file_order(void *structures, size_t size, Elf_Type type, unsigned order)
{
	Elf_Data data = { structures, type, EV_CURRENT, size };

	elf64_xlatetof(&data, &data, order);
}

/* Each section holds a byte, to be swapped for its true contents with no copying. */
static Elf *new_empty_elf(struct arena *arena, bool is_big_endian)
{
	struct empty_elf *image = arena_alloc(arena, sizeof(*image));
	uint8_t order = is_big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	image->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct empty_elf, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = 1,
	};
	image->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct empty_elf, names),
					   .sh_size = sizeof(image->names) };
	for (unsigned i = FIRST_SECTION; i < SECTION_COUNT; i++) {
		snprintf(image->names[i], NAME_ROOM, ".debug_%s",
			 unit_section_name(i - FIRST_SECTION));
		image->sections[i] = (Elf64_Shdr){ i * NAME_ROOM, SHT_PROGBITS, .sh_size = 1 };
	}
	to_file_order(&image->header, sizeof(image->header), ELF_T_EHDR, order);
	to_file_order(image->sections, sizeof(image->sections), ELF_T_SHDR, order);
	elf_version(EV_CURRENT);
	return elf_memory((char *)image, sizeof(*image));
}

/* libdw 0.188 reads the header of a table, and the end of a string, without looking at the size. */
static size_t safe_size(enum unit_section section, struct bytes bytes)
{
	if (section == UNIT_STR && bytes.size) {
		const uint8_t *last_end = memrchr(bytes.data, '\0', bytes.size);

		return last_end ? (size_t)(last_end + 1 - bytes.data) : 0;
	}
	return bytes.size < sizeof(uint32_t) ? 0 : bytes.size;
}

static bool show_sections(struct joined_unit *unit, const struct unit_sections *sections)
{
	dwarf_end(unit->dwarf);
	unit->dwarf = NULL;
	for (unsigned i = 0; i < UNIT_SECTION_COUNT; i++) {
		Elf_Data *data = elf_getdata(elf_getscn(unit->elf, FIRST_SECTION + i), NULL);

		if (!data)
			return false;
		data->d_buf = (void *)sections->of[i].data;
		data->d_size = safe_size(i, sections->of[i]);
	}
	unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
	return unit->dwarf;
}

static bool find_unit(Dwarf *dwarf, uint64_t wanted, Dwarf_Die *entry)
{
	uint8_t type;
	uint64_t id;

	/* DWARF 4 has no types of unit, and libdw takes one with no children for a skeleton. */
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, &type, entry, NULL);)
		if (entry->addr && (type == DW_UT_split_compile || type == DW_UT_skeleton) &&
		    !dwarf_cu_info(at, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id == wanted)
			return true;
	return false;
}

static bool measure_unit(Dwarf_Die *entry, struct unit_layout *layout)
{
	Dwarf_Die top, child;

	if (dwarf_child(entry, &child) ||
	    !dwarf_cu_die(entry->cu, &top, &layout->version, &layout->abbreviations,
			  &layout->address_size, &layout->offset_size, NULL, NULL))
		return false;
	layout->top_entry = dwarf_dieoffset(entry);
	layout->first_child = dwarf_dieoffset(&child);
	return true;
}

static uint8_t *put_number(uint8_t *at, uint64_t number, size_t size, bool is_big_endian)
{
	for (size_t i = 0; i < size; i++, number >>= 8)
		at[is_big_endian ? size - 1 - i : i] = (uint8_t)number;
	return at + size;
}

/* Appends the unit's table again, behind a declaration of its new top entry. */
static void declare_top_entry(struct arena *arena, struct bytes *section, size_t table)
{
	static const uint8_t declaration[] = {
		TOP_ENTRY_CODE,
		DW_TAG_compile_unit,
		DW_CHILDREN_yes,
		DW_AT_low_pc,
		DW_FORM_addr,
		DW_AT_description,
		DW_FORM_string,
		0,
		0,
	};
	size_t size = 2 * section->size + sizeof(declaration) - table;
	uint8_t *longer = arena_alloc(arena, size), *at = longer;

	at = mempcpy(at, section->data, section->size);
	at = mempcpy(at, declaration, sizeof(declaration));
	memcpy(at, section->data + table, section->size - table);
	*section = (struct bytes){ longer, size };
}

/*
 * Lists of ranges count from the top entry's low address, which only the skeleton has. Entries
 * refer to each other by offset, so none may move: the address takes the room of the unit's id, and
 * a string fills up the rest of the old top entry.
 */
static bool make_ordinary(struct arena *arena, struct unit_sections *sections,
			  struct unit_layout *layout, uint64_t base)
{
	static const uint8_t code[] = { TOP_ENTRY_CODE };
	struct bytes *info = &sections->of[UNIT_INFO], *abbreviations = &sections->of[UNIT_ABBREV];
	bool has_id_in_header = layout->version >= 5, is_big_endian = sections->is_big_endian;

	layout->top_entry -= has_id_in_header ? ID_SIZE : 0;
	if (layout->top_entry + sizeof(code) + layout->address_size >= layout->first_child ||
	    layout->abbreviations >= abbreviations->size)
		return false;

	uint8_t *copy = arena_copy(arena, info->data, info->size);
	uint8_t *at = copy + layout->top_entry, *last = copy + layout->first_child - 1;
	/* The header ends in: type, address size, table; or in DWARF 4: table, address size. */
	uint8_t *table = at - layout->offset_size - !has_id_in_header;

	if (has_id_in_header)
		table[-2] = DW_UT_compile;
	put_number(table, abbreviations->size, layout->offset_size, is_big_endian);
	at = put_number(mempcpy(at, code, sizeof(code)), base, layout->address_size, is_big_endian);
	memset(at, ' ', (size_t)(last - at));
	*last = '\0';
	info->data = copy;
	declare_top_entry(arena, abbreviations, layout->abbreviations);
	return true;
}

static bool join(struct joined_unit *unit, struct unit_sections sections, uint64_t id,
		 uint64_t base)
{
	struct unit_layout layout;

	unit->elf = new_empty_elf(&unit->arena, sections.is_big_endian);
	if (!show_sections(unit, &sections) || !find_unit(unit->dwarf, id, &unit->entry))
		return false;
	if (!dwarf_haschildren(&unit->entry))
		return true;
	return measure_unit(&unit->entry, &layout) &&
	       make_ordinary(&unit->arena, &sections, &layout, base) &&
	       show_sections(unit, &sections) &&
	       dwarf_offdie(unit->dwarf, layout.top_entry, &unit->entry);
}

bool joined_unit_open(struct joined_unit *unit, const struct unit_sections *sections, uint64_t id,
		      uint64_t base)
{
	if (join(unit, *sections, id, base))
		return true;
	joined_unit_close(unit);
	return false;
}

void joined_unit_close(struct joined_unit *unit)
{
	dwarf_end(unit->dwarf);
	elf_end(unit->elf);
	arena_free(&unit->arena);
	*unit = (struct joined_unit){ 0 };
}
