#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>

enum {
	MOST_SEGMENTS = 256 /* each symbol searches them, and linkers make a handful */
};

void elfutils_check_memory(void)
{
	/* Its error numbers are private, but for their texts. */
	const char *errors[] = { elf_errmsg(0), dwarf_errmsg(0) };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i] && !strcmp(errors[i], "out of memory"))
			out_of_memory();
	dwarf_errno(); /* clears a harmless error, whose text would be translated at each check */
}

Elf *elf_open_as(int fd, Elf_Cmd access)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = fd < 0 ? NULL : elf_begin(fd, access, NULL);
	elfutils_check_memory();
	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *elf_of_fd(int fd)
{
	return elf_open_as(fd, ELF_C_READ_MMAP);
}

struct build_id elf_build_id(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size;

	errno = 0;
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	/* It passes over a section that it had no memory to read. */
	if (size <= 0 && errno == ENOMEM)
		out_of_memory();

	return build_id_from(bytes, (size_t)MAX(size, 0));
}

uint16_t elf_machine(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

enum arch arch_of_elf_machine(uint32_t machine)
{
	static const uint16_t machines[ARCH_COUNT] = {
		[ARCH_X86_64] = EM_X86_64, [ARCH_I386] = EM_386,   [ARCH_ARM64] = EM_AARCH64,
		[ARCH_ARM] = EM_ARM,	   [ARCH_S390X] = EM_S390, [ARCH_PPC64] = EM_PPC64,
		[ARCH_RISCV64] = EM_RISCV,
	};

	for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
		if (machines[arch] == machine)
			return arch;
	return ARCH_UNKNOWN;
}

bool elf_next_section(Elf *elf, struct elf_section *section)
{
	const char *name = NULL;
	size_t names;

	section->handle = elf_nextscn(elf, section->handle);
	if (!section->handle)
		return false;
	if (!gelf_getshdr(section->handle, &section->header)) {
		if (errno == ENOMEM) /* Its own error says "invalid operand". */
			out_of_memory();
		return false;
	}
	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, section->header.sh_name);
	section->name = name ? name : "";
	return true;
}

bool elf_section_named(Elf *elf, const char *name, struct elf_section *section)
{
	for (section->handle = NULL; elf_next_section(elf, section);)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return true;
	return false;
}

bool elf_section_of_type(Elf *elf, uint32_t type, struct elf_section *section)
{
	for (section->handle = NULL; elf_next_section(elf, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

static struct bytes raw_bytes(Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

struct bytes elf_section_bytes(const struct elf_section *section)
{
	return raw_bytes(section->handle);
}

unsigned elf_contents(Elf *elf)
{
	bool has_code = false, lost_code = false;
	unsigned contents = 0;

	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		bool is_code = section.header.sh_flags & SHF_EXECINSTR;

		if (section.header.sh_type == SHT_NOBITS)
			lost_code |= is_code;
		else if (is_code)
			has_code = true;
		else if (section.header.sh_type == SHT_SYMTAB)
			contents |= HAS_SYMBOLS;
		else if (!strcmp(section.name, ".debug_info") ||
			 !strcmp(section.name, ".zdebug_info"))
			contents |= HAS_DWARF;
		else if (!strcmp(section.name, ".gnu_debugdata"))
			contents |= HAS_MINI_SYMBOLS;
	}
	return contents | (has_code || !lost_code ? HAS_CODE : 0);
}

/*
 * A debug file keeps the segments' addresses but not their offsets. A linker puts each at the
 * first offset after the one before that agrees with its address modulo the alignment.
 */
static struct segment restore_segment(const GElf_Phdr *header, const segment_list *earlier)
{
	uint64_t free_offset =
		earlier->count ? vec_last(earlier).offset + vec_last(earlier).file_size : 0;
	uint64_t gap = (header->p_vaddr - free_offset) % MAX(header->p_align, 1);

	return (struct segment){ header->p_vaddr, free_offset + gap, header->p_memsz,
				 header->p_memsz };
}

void elf_segments(Elf *elf, segment_list *segments)
{
	bool has_offsets = elf_contents(elf) & HAS_CODE;
	GElf_Phdr header;

	for (int i = 0; segments->count < MOST_SEGMENTS && gelf_getphdr(elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz,
					   header.p_memsz };

		if (header.p_type == PT_LOAD)
			vec_push(segments,
				 has_offsets ? segment : restore_segment(&header, segments));
	}
}

bool segments_offset(const segment_list *segments, uint64_t address, uint64_t *offset)
{
	vec_each(segment, segments) {
		if (address - segment->address < segment->memory_size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

bool segments_address(const segment_list *segments, uint64_t offset, uint64_t *address)
{
	vec_each(segment, segments) {
		if (offset - segment->offset < segment->file_size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

/* libelf hands over a compressed section as it is. NULL if it cannot be decompressed. */
static Elf_Scn *decompressed(Elf_Scn *section)
{
	GElf_Shdr header;
	bool is_compressed = gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED;

	return is_compressed && elf_compress(section, 0, 0) < 0 ? NULL : section;
}

struct elf_symbol_reader elf_symbol_reader(Elf *elf, Elf_Scn *section)
{
	struct elf_symbol_reader reader = { .symbols = elf_getdata(decompressed(section), NULL) };
	struct elf_section indexes;
	const uint8_t *last_end;
	GElf_Shdr header;

	if (!reader.symbols || !reader.symbols->d_buf || !gelf_getshdr(section, &header))
		return reader;
	reader.names = raw_bytes(decompressed(elf_getscn(elf, header.sh_link)));
	last_end = reader.names.data ? memrchr(reader.names.data, '\0', reader.names.size) : NULL;
	if (!last_end)
		return reader;
	reader.names.size = (size_t)(last_end - reader.names.data);
	reader.count =
		MIN(reader.symbols->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT), INT_MAX);
	if (elf_section_of_type(elf, SHT_SYMTAB_SHNDX, &indexes) &&
	    indexes.header.sh_link == elf_ndxscn(section))
		reader.large_indexes = elf_getdata(decompressed(indexes.handle), NULL);
	return reader;
}

bool elf_read_symbol(const struct elf_symbol_reader *reader, size_t index,
		     struct elf_symbol *symbol)
{
	GElf_Sym *entry = &symbol->entry;

	if (index >= reader->count ||
	    !gelf_getsymshndx(reader->symbols, reader->large_indexes, (int)index, entry,
			      &symbol->section) ||
	    !entry->st_name || entry->st_name >= reader->names.size)
		return false;
	symbol->name = (const char *)reader->names.data + entry->st_name;
	if (entry->st_shndx != SHN_XINDEX)
		symbol->section = entry->st_shndx < SHN_LORESERVE ? entry->st_shndx : 0;
	return true;
}
