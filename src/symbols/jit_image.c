#include "symbols/jit_image.h"

#include <byteswap.h>
#include <dwarf.h>
#include <elf.h>

#include "base/hash.h"
#include "format/writer.h"
#include "symbols/jit_lines.h"

enum {
	LARGEST_FUNCTION = 1 << 28,
	TABLES_ALIGNMENT = 8, /* unwind tables point back at the code from the next multiple */
	DWARF_VERSION = 2,
	MOST_SECTIONS = 11,
};

struct image_section {
	const char *name;
	uint32_t type, flags, link, info, entry_size, alignment;
	uint64_t offset, size;
};

struct image_writer {
	const struct jit_function *function;
	struct outbuf *out;
	bool swap;
	uint8_t word_size;
	struct image_section sections[MOST_SECTIONS]; /* the first is ELF's empty one */
	size_t count;
};

static void put_u16(struct image_writer *writer, uint64_t value)
{
	encode_u16(writer->out, (uint16_t)value, writer->swap);
}

static void put_u32(struct image_writer *writer, uint64_t value)
{
	encode_u32(writer->out, (uint32_t)value, writer->swap);
}

static void put_word(struct image_writer *writer, uint64_t value)
{
	if (writer->word_size == sizeof(uint32_t))
		put_u32(writer, value);
	else
		encode_u64(writer->out, value, writer->swap);
}

static void put_text(struct outbuf *out, struct bytes text)
{
	out_bytes(out, text.data, text.size);
	out_char(out, 0);
}

static void put_name(struct outbuf *out, const char *name)
{
	out_bytes(out, name, strlen(name) + 1);
}

/* The signed form of a number that is not negative also reads right as the unsigned one. */
static void put_leb128(struct outbuf *out, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)(value & 0x7f));
}

static void align(struct outbuf *out, size_t alignment)
{
	out_repeat(out, 0, (ptrdiff_t)(-out->size % alignment));
}

static void begin_section(struct image_writer *writer, struct image_section section)
{
	align(writer->out, section.alignment ?: 1);
	section.offset = writer->out->size;
	writer->sections[writer->count++] = section;
}

static void end_section(struct image_writer *writer)
{
	struct image_section *section = &writer->sections[writer->count - 1];

	section->size = writer->out->size - section->offset;
}

static void add_section(struct image_writer *writer, struct image_section section,
			struct bytes content)
{
	begin_section(writer, section);
	out_bytes(writer->out, content.data, content.size);
	end_section(writer);
}

/* Leaves room for the size of what follows, which end_length() fills in. */
static size_t begin_length(struct image_writer *writer)
{
	put_u32(writer, 0);
	return writer->out->size;
}

static void end_length(struct image_writer *writer, size_t start)
{
	uint32_t length = (uint32_t)(writer->out->size - start);

	length = writer->swap ? bswap_32(length) : length;
	memcpy(writer->out->data + start - sizeof(length), &length, sizeof(length));
}

bool jit_has_unwind_tables(const struct jit_function *function)
{
	return !function->is_ambiguous && function->body->frames.size;
}

static void add_code(struct image_writer *writer)
{
	const struct jit_body *body = writer->function->body;

	begin_section(writer, (struct image_section){ ".text", SHT_PROGBITS,
						      SHF_ALLOC | SHF_EXECINSTR, .alignment = 16 });
	if (body->bytes && !writer->function->is_ambiguous)
		out_bytes(writer->out, body->bytes, body->size);
	else
		out_repeat(writer->out, 0, (ptrdiff_t)body->size);
	end_section(writer);
	if (!jit_has_unwind_tables(writer->function))
		return;
	add_section(writer,
		    (struct image_section){ ".eh_frame", SHT_PROGBITS, SHF_ALLOC,
					    .alignment = TABLES_ALIGNMENT },
		    body->frames);
	add_section(writer, (struct image_section){ ".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC },
		    body->frame_index);
}

static void add_symbol(struct image_writer *writer)
{
	bool is_narrow = writer->word_size == sizeof(uint32_t);
	uint32_t entry_size = is_narrow ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
	struct outbuf *out = writer->out;

	begin_section(writer, (struct image_section){ ".symtab", SHT_SYMTAB,
						      .link = (uint32_t)writer->count + 1,
						      .info = 1, entry_size, writer->word_size });
	out_repeat(out, 0, entry_size);
	put_u32(writer, 1); /* its name */
	if (is_narrow) {
		put_word(writer, JIT_IMAGE_CODE_AT);
		put_word(writer, writer->function->body->size);
	}
	out_char(out, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC));
	out_char(out, STV_DEFAULT);
	put_u16(writer, 1); /* its section */
	if (!is_narrow) {
		put_word(writer, JIT_IMAGE_CODE_AT);
		put_word(writer, writer->function->body->size);
	}
	end_section(writer);
	begin_section(writer, (struct image_section){ ".strtab", SHT_STRTAB });
	out_char(out, 0);
	put_name(out, writer->function->symbol->mangled);
	end_section(writer);
}

static bool is_same_file(const struct jit_line *a, const struct jit_line *b)
{
	return a->file.size == b->file.size && !memcmp(a->file.data, b->file.data, a->file.size);
}

/* Each run of rows in one file lists that file again, which spares looking it up. */
static bool starts_file(const jit_line_list *rows, const struct jit_line *row)
{
	return row->file.size && (row == rows->items || !is_same_file(row, row - 1));
}

static void put_line_header(struct image_writer *writer, const jit_line_list *rows)
{
	/* Steps of a byte, only standard operations, how many operands each has, and no folders. */
	static const uint8_t settings[] = { 1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0 };
	size_t start = begin_length(writer);

	out_bytes(writer->out, settings, sizeof(settings));
	vec_each(row, rows) {
		if (!starts_file(rows, row))
			continue;
		put_text(writer->out, row->file);
		out_repeat(writer->out, 0, 3); /* no folder, time or size */
	}
	out_char(writer->out, 0);
	end_length(writer, start);
}

static void put_line_operation(struct outbuf *out, uint8_t operation, int64_t operand)
{
	out_char(out, (char)operation);
	put_leb128(out, operand);
}

/* One sequence for each row, so that a row of unknown place is a gap. */
static void add_line_table(struct image_writer *writer, const jit_line_list *rows)
{
	static const uint8_t end_sequence[] = { 0, 1, DW_LNE_end_sequence };
	struct outbuf *out = writer->out;
	int64_t file = 0;

	begin_section(writer, (struct image_section){ ".debug_line", SHT_PROGBITS });

	size_t start = begin_length(writer);

	put_u16(writer, DWARF_VERSION);
	put_line_header(writer, rows);
	vec_each(row, rows) {
		uint64_t end =
			row == &vec_last(rows) ? writer->function->body->size : row[1].offset;

		file += starts_file(rows, row);
		if (!row->file.size)
			continue;
		out_bytes(out, (uint8_t[]){ 0, 1 + writer->word_size, DW_LNE_set_address }, 3);
		put_word(writer, JIT_IMAGE_CODE_AT + row->offset);
		put_line_operation(out, DW_LNS_set_file, file);
		put_line_operation(out, DW_LNS_advance_line, (int64_t)row->line - 1);
		out_char(out, DW_LNS_copy);
		put_line_operation(out, DW_LNS_advance_pc, (int64_t)(end - row->offset));
		out_bytes(out, end_sequence, sizeof(end_sequence));
	}
	end_length(writer, start);
	end_section(writer);
}

static void add_unit(struct image_writer *writer)
{
	/* clang-format off */
	static const uint8_t abbreviations[] = {
		1, DW_TAG_compile_unit, DW_CHILDREN_no,
		DW_AT_stmt_list, DW_FORM_data4, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr,
		0, 0, 0,
	};
	/* clang-format on */

	add_section(writer, (struct image_section){ ".debug_abbrev", SHT_PROGBITS },
		    (struct bytes){ abbreviations, sizeof(abbreviations) });
	begin_section(writer, (struct image_section){ ".debug_info", SHT_PROGBITS });

	size_t start = begin_length(writer);

	put_u16(writer, DWARF_VERSION);
	put_u32(writer, 0); /* where the abbreviations are */
	out_char(writer->out, (char)writer->word_size);
	out_char(writer->out, 1);
	put_u32(writer, 0); /* where the lines are */
	put_word(writer, JIT_IMAGE_CODE_AT);
	put_word(writer, JIT_IMAGE_CODE_AT + writer->function->body->size);
	end_length(writer, start);
	end_section(writer);
}

static void add_lines(struct image_writer *writer)
{
	jit_line_list rows = jit_lines_of(writer->function);

	if (rows.count) {
		add_line_table(writer, &rows);
		add_unit(writer);
	}
	vec_free(&rows);
}

/* A hash of all that came before. */
static struct build_id add_build_id(struct image_writer *writer)
{
	struct outbuf *out = writer->out;

	begin_section(writer, (struct image_section){ ".note.gnu.build-id", SHT_NOTE,
						      .alignment = sizeof(uint32_t) });
	put_u32(writer, sizeof(ELF_NOTE_GNU));
	put_u32(writer, BUILD_ID_MAX);
	put_u32(writer, NT_GNU_BUILD_ID);
	put_name(out, ELF_NOTE_GNU);
	for (size_t size = 0; size < BUILD_ID_MAX; size += sizeof(uint32_t))
		put_u32(writer, hash_bytes(out->data, out->size));
	end_section(writer);
	return build_id_from(out->data + out->size - BUILD_ID_MAX, BUILD_ID_MAX);
}

/* Returns where they start. */
static uint64_t add_section_headers(struct image_writer *writer)
{
	size_t name_at = 0, start;

	begin_section(writer, (struct image_section){ ".shstrtab", SHT_STRTAB });
	for (size_t i = 0; i < writer->count; i++)
		put_name(writer->out, writer->sections[i].name);
	end_section(writer);
	align(writer->out, writer->word_size);
	start = writer->out->size;
	for (size_t i = 0; i < writer->count; i++) {
		const struct image_section *section = &writer->sections[i];

		put_u32(writer, name_at);
		put_u32(writer, section->type);
		put_word(writer, section->flags);
		put_word(writer, section->flags & SHF_ALLOC ? section->offset : 0);
		put_word(writer, section->offset);
		put_word(writer, section->size);
		put_u32(writer, section->link);
		put_u32(writer, section->info);
		put_word(writer, section->alignment);
		put_word(writer, section->entry_size);
		name_at += strlen(section->name) + 1;
	}
	return start;
}

static void put_segment(struct image_writer *writer, uint64_t size)
{
	bool is_narrow = writer->word_size == sizeof(uint32_t);

	put_u32(writer, PT_LOAD);
	if (!is_narrow)
		put_u32(writer, PF_R | PF_X);
	for (int i = 0; i < 3; i++) /* its offset, and both its addresses */
		put_word(writer, JIT_IMAGE_CODE_AT);
	put_word(writer, size);
	put_word(writer, size);
	if (is_narrow)
		put_u32(writer, PF_R | PF_X);
	put_word(writer, TABLES_ALIGNMENT);
}

static void put_file_header(struct image_writer *writer, uint64_t sections_at)
{
	bool is_narrow = writer->word_size == sizeof(uint32_t);
	bool is_big = writer->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	size_t size = is_narrow ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);

	out_text(writer->out, ELFMAG);
	out_char(writer->out, is_narrow ? ELFCLASS32 : ELFCLASS64);
	out_char(writer->out, is_big ? ELFDATA2MSB : ELFDATA2LSB);
	out_char(writer->out, EV_CURRENT);
	align(writer->out, EI_NIDENT);
	put_u16(writer, ET_DYN);
	put_u16(writer, writer->function->table->machine);
	put_u32(writer, EV_CURRENT);
	put_word(writer, 0); /* no entry point */
	put_word(writer, size);
	put_word(writer, sections_at);
	put_u32(writer, 0); /* no flags */
	put_u16(writer, size);
	put_u16(writer, is_narrow ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr));
	put_u16(writer, 1);
	put_u16(writer, is_narrow ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr));
	put_u16(writer, writer->count);
	put_u16(writer, writer->count - 1);
}

bool jit_image_make(const struct jit_function *function, struct jit_image *image)
{
	const struct jit_body *body = function->body;
	scoped(outbuf_free) struct outbuf head = { 0 };
	struct image_writer writer = {
		function,
		&image->bytes,
		function->table->swap,
		jit_table_is_32_bit(function->table) ? sizeof(uint32_t) : sizeof(uint64_t),
		.sections = { { "" } },
		.count = 1,
	};

	if (body->size > LARGEST_FUNCTION)
		return false;
	*image = (struct jit_image){ 0 };
	out_repeat(writer.out, 0, JIT_IMAGE_CODE_AT);
	add_code(&writer);

	uint64_t loaded_size = writer.out->size - JIT_IMAGE_CODE_AT;

	image->mapped_size = body->has_room_for_frames ? loaded_size : body->size;
	add_symbol(&writer);
	add_lines(&writer);
	image->id = add_build_id(&writer);

	uint64_t sections_at = add_section_headers(&writer);

	writer.out = &head;
	put_file_header(&writer, sections_at);
	put_segment(&writer, loaded_size);
	memcpy(image->bytes.data, head.data, head.size);
	return true;
}
