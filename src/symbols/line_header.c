#include "symbols/line_header.h"

#include <dwarf.h>

#include "base/varint.h"
#include "symbols/dwarf_file.h"

struct header_reader {
	struct cursor cursor;
	struct bytes lines, line_strings, strings;
	bool has_long_offsets;
	listed_files folders;
};

static uint64_t read_offset(struct header_reader *reader)
{
	return reader->has_long_offsets ? cursor_u64(&reader->cursor) : cursor_u32(&reader->cursor);
}

static const char *string_at(struct bytes section, uint64_t offset)
{
	struct cursor cursor = cursor_over(section.data, section.size, false);

	cursor_take(&cursor, offset);
	return cursor_string(&cursor);
}

static const char *folder_at(const struct header_reader *reader, uint64_t index)
{
	return index < reader->folders.count ? reader->folders.items[index].name : "";
}

/* False if the form is not one that compilers use here. */
static bool read_field(struct header_reader *reader, struct cursor *format,
		       struct listed_file *file)
{
	struct cursor *cursor = &reader->cursor;
	uint32_t meaning = cursor_varint(format), form = cursor_varint(format), number = 0;
	const char *text = "";

	if (form == DW_FORM_string)
		text = cursor_string(cursor);
	else if (form == DW_FORM_line_strp)
		text = string_at(reader->line_strings, read_offset(reader));
	else if (form == DW_FORM_strp)
		text = string_at(reader->strings, read_offset(reader));
	else if (form == DW_FORM_udata)
		number = cursor_varint(cursor);
	else if (form == DW_FORM_data1)
		number = cursor_u8(cursor);
	else if (form == DW_FORM_data2)
		number = cursor_u16(cursor);
	else if (form == DW_FORM_data16)
		cursor_take(cursor, 16);
	else
		return false;
	if (meaning == DW_LNCT_path)
		file->name = text;
	else if (meaning == DW_LNCT_directory_index)
		file->folder = folder_at(reader, number);
	return !cursor->overrun;
}

/* From DWARF 5 on, a list starts with the format of its entries. */
static bool read_described_list(struct header_reader *reader, listed_files *list)
{
	unsigned field_count = cursor_u8(&reader->cursor);
	const struct cursor first_field = reader->cursor;

	for (unsigned i = 0; i < 2 * field_count; i++)
		cursor_varint(&reader->cursor);
	for (uint32_t left = cursor_varint(&reader->cursor); left && field_count; left--) {
		struct listed_file file = { "", "" };
		struct cursor format = first_field;

		for (unsigned i = 0; i < field_count; i++)
			if (!read_field(reader, &format, &file))
				return false;
		vec_push(list, file);
	}
	return true;
}

/* Both are numbered from 1. */
static void read_plain_lists(struct header_reader *reader, listed_files *files)
{
	struct cursor *cursor = &reader->cursor;
	const char *name = "";

	do
		vec_push(&reader->folders, (struct listed_file){ "", name });
	while (*(name = cursor_string(cursor)));
	vec_push(files, (struct listed_file){ "", "" });
	while (*(name = cursor_string(cursor))) {
		const char *folder = folder_at(reader, cursor_varint(cursor));

		cursor_varint(cursor); /* its time */
		cursor_varint(cursor); /* its size */
		vec_push(files, (struct listed_file){ folder, name });
	}
}

static void find_sections(struct header_reader *reader, Elf *elf, struct arena *arena)
{
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const char *name = dwarf_section_name(section.name) ?: "";

		if (!strcmp(name, "line"))
			reader->lines = dwarf_section_bytes(elf, &section, arena);
		else if (!strcmp(name, "line_str"))
			reader->line_strings = dwarf_section_bytes(elf, &section, arena);
		else if (!strcmp(name, "str"))
			reader->strings = dwarf_section_bytes(elf, &section, arena);
	}
}

void line_header_read(Dwarf_Die *unit, listed_files *files, struct arena *arena)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
	const char *identity = elf_getident(elf, NULL);
	struct header_reader reader = { 0 };
	struct cursor *cursor = &reader.cursor;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!identity || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return;
	find_sections(&reader, elf, arena);
	*cursor = cursor_over(reader.lines.data, reader.lines.size,
			      (identity[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN));
	cursor_take(cursor, offset);
	reader.has_long_offsets = cursor_u32(cursor) == UINT32_MAX;
	cursor_take(cursor, reader.has_long_offsets ? sizeof(uint64_t) : 0);

	unsigned version = cursor_u16(cursor);

	cursor_take(cursor, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
	*cursor = cursor_slice(cursor, read_offset(&reader));
	cursor_take(cursor, version >= 4 ? 5 : 4);   /* how rows are encoded */
	cursor_take(cursor, cursor_u8(cursor) - 1U); /* the opcodes' lengths */
	if (version < 5) {
		read_plain_lists(&reader, files);
	} else if (read_described_list(&reader, &reader.folders)) {
		/* The first is the unit's own, from which the others start. */
		if (reader.folders.count && dwarf_hasattr(unit, DW_AT_comp_dir))
			reader.folders.items[0].name = "";
		read_described_list(&reader, files);
	}
	vec_free(&reader.folders);
}
