#include "symbols/dwarf_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/files.h"
#include "base/text.h"

enum {
	PACKED_WITH_ZSTD = 2,	 /* ELFCOMPRESS_ZSTD, which older headers lack */
	MOST_COMPRESSION = 1024, /* a header that claims more is damaged */
};

/* Section names without their prefix. There is nothing to read without the first of a list. */
static const char *const frame_sections[] = { "frame", NULL };
static const char *const unit_sections[] = {
	"info",	  "abbrev",   "aranges", "addr",	"line", "line_str",
	"ranges", "rnglists", "str",	 "str_offsets", NULL,
};
static const char *const variable_sections[] = {
	"info", "abbrev",      "addr", "line",	   "line_str", "ranges", "rnglists",
	"str",	"str_offsets", "loc",  "loclists", "frame",    NULL,
};

void elf_handle_release_descriptor(struct elf_handle *handle)
{
	if (handle->fd >= 0 && !elf_cntl(handle->elf, ELF_C_FDREAD)) {
		close(handle->fd);
		handle->fd = -1;
	}
}

const char *dwarf_section_name(const char *name)
{
	static const char *const prefixes[] = { ".debug_", ".zdebug_", ".gnu_debug" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	return NULL;
}

/* libelf 0.188 knows only zlib. A section that fails here is left for libdw to refuse. */
static void unpack_zstd(Elf *elf, struct elf_section *section, struct arena *arena)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section->handle, NULL);
	Elf_Data *raw = elf_rawdata(section->handle, NULL); /* which relocation works on */
	GElf_Chdr packed;

	if (!data || !raw || !gelf_getchdr(section->handle, &packed) ||
	    packed.ch_type != PACKED_WITH_ZSTD || packed.ch_size / MOST_COMPRESSION > data->d_size)
		return;

	void *bytes = arena_alloc(arena, packed.ch_size);

	if (ZSTD_decompress(bytes, packed.ch_size, (const char *)data->d_buf + skipped,
			    data->d_size - skipped) != packed.ch_size)
		return;
	raw->d_buf = data->d_buf = bytes;
	raw->d_type = data->d_type = ELF_T_BYTE;
	section->header.sh_size = raw->d_size = data->d_size = packed.ch_size;
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
}

struct bytes dwarf_section_bytes(Elf *elf, struct elf_section *section, struct arena *arena)
{
	const Elf_Data *data;

	if (section->header.sh_flags & SHF_COMPRESSED && elf_compress(section->handle, 0, 0) < 0) {
		unpack_zstd(elf, section, arena);
		if (section->header.sh_flags & SHF_COMPRESSED)
			return (struct bytes){ 0 };
		gelf_update_shdr(section->handle, &section->header);
	} else if (starts_with(section->name, ".zdebug_")) {
		elf_compress_gnu(section->handle, 0, 0); /* which refuses to do it twice */
	}
	data = elf_getdata(section->handle, NULL);
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

/*
 * libdw decompresses every section that it knows, and follows .gnu_debugaltlink to the host's
 * files. Returns whether the first of those wanted is there.
 */
static bool choose_sections(struct dwarf_file *file, Elf *elf, const char *const *wanted)
{
	bool has_first = false;

	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const char *name = dwarf_section_name(section.name);
		const char *const *match = wanted;

		if (!name || section.header.sh_type == SHT_NOBITS)
			continue;
		while (*match && strcmp(*match, name) != 0)
			match++;
		has_first |= match == wanted;
		if (!*match)
			section.header.sh_type = SHT_NOBITS;
		else if (section.header.sh_flags & SHF_COMPRESSED)
			unpack_zstd(elf, &section, &file->unpacked);
		gelf_update_shdr(section.handle, &section.header);
	}
	return has_first;
}

static int find_no_other_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			      const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/* libdwfl relocates a handle of its own. Only a symbol gives that away before it is relocated. */
static Elf *load_module_to_relocate(struct dwarf_file *file, Dwfl_Module **module)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	int fd = fcntl(file->handle.fd, F_DUPFD_CLOEXEC, 0);
	GElf_Addr address;
	GElf_Sym symbol;
	Elf *elf = NULL;

	file->linker = dwfl_begin(&callbacks);
	if (fd < 0 || !(*module = dwfl_report_offline(file->linker, "", "", fd))) {
		close_fd(&fd);
		return NULL;
	}
	dwfl_report_end(file->linker, NULL, NULL);
	dwfl_module_getsym_info(*module, STN_UNDEF, &symbol, &address, NULL, &elf, NULL);
	return elf;
}

static Dwarf *relocate(struct dwarf_file *file, Dwfl_Module *module)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);

	for (struct elf_section text = { 0 }; elf_next_section(dwarf_getelf(dwarf), &text);)
		if (!strcmp(text.name, ".text"))
			file->text_start = text.header.sh_addr;
	return dwarf;
}

static bool append_to_section(Elf_Scn *section, const char *bytes, size_t size)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) || !(data = elf_newdata(section)))
		return false;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_off = (int64_t)header.sh_size;
	header.sh_size += size;
	return gelf_update_shdr(section, &header);
}

/* libdw refuses a file with no units, lines or frames, and a dwz file may hold strings alone. */
static void add_empty_frames(Elf *elf)
{
	static const char name[] = ".debug_frame", end_of_frames[sizeof(uint32_t)];
	GElf_Shdr names;
	Elf_Scn *frames;
	size_t index;

	if (elf_getshdrstrndx(elf, &index) || !gelf_getshdr(elf_getscn(elf, index), &names) ||
	    !append_to_section(elf_getscn(elf, index), name, sizeof(name)))
		return;
	frames = elf_newscn(elf);
	gelf_update_shdr(frames, &(GElf_Shdr){ (GElf_Word)names.sh_size, SHT_PROGBITS });
	append_to_section(frames, end_of_frames, sizeof(end_of_frames));
}

/* Takes over the file's handle, and closes it on failure. */
static enum dwarf_outcome begin(struct dwarf_file *file, const char *const *sections,
				bool is_shared)
{
	Elf *elf = file->handle.elf;
	Dwfl_Module *module = NULL;
	GElf_Ehdr header;

	/* A dwz file calls itself relocatable, though it is not. */
	if (!is_shared && gelf_getehdr(elf, &header) && header.e_type == ET_REL)
		elf = load_module_to_relocate(file, &module);
	if (elf && !choose_sections(file, elf, sections)) {
		if (!is_shared) {
			dwarf_file_close(file);
			return DWARF_ABSENT;
		}
		add_empty_frames(elf);
	}
	if (elf)
		file->dwarf =
			module ? relocate(file, module) : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!file->dwarf) {
		dwarf_file_close(file);
		return DWARF_DAMAGED;
	}
	elf_handle_release_descriptor(&file->handle);
	return DWARF_OPENED;
}

bool dwarf_file_open_frames(struct binary *binary, struct dwarf_file *file)
{
	static const enum elf_role roles[] = { ELF_CODE, ELF_DEBUG };

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (binary_open_elf(binary, roles[i], &file->handle) &&
		    begin(file, frame_sections, false) == DWARF_OPENED)
			return true;
	*file = (struct dwarf_file){ 0 };
	return false;
}

static enum dwarf_outcome open_with_shared(struct binary *binary, const char *const *sections,
					   struct dwarf_file *file, struct dwarf_file *shared)
{
	struct elf_handle handle;
	enum dwarf_outcome outcome;

	if (!binary_open_elf(binary, ELF_DEBUG, &handle))
		return DWARF_ABSENT;
	file->handle = handle;
	outcome = begin(file, sections, false);
	if (outcome == DWARF_OPENED && binary_open_dwz(binary, &handle)) {
		shared->handle = handle;
		if (begin(shared, sections, true) == DWARF_OPENED)
			dwarf_setalt(file->dwarf, shared->dwarf);
	}
	return outcome;
}

enum dwarf_outcome dwarf_file_open_units(struct binary *binary, struct dwarf_file *file,
					 struct dwarf_file *shared)
{
	return open_with_shared(binary, unit_sections, file, shared);
}

enum dwarf_outcome dwarf_file_open_variables(struct binary *binary, struct dwarf_file *file,
					     struct dwarf_file *shared)
{
	return open_with_shared(binary, variable_sections, file, shared);
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (file->linker)
		dwfl_end(file->linker);
	else
		dwarf_end(file->dwarf);
	if (file->handle.elf)
		elf_handle_close(&file->handle);
	arena_free(&file->unpacked);
	*file = (struct dwarf_file){ 0 };
}
