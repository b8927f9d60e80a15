#include "analysis/sites/probed_file.h"

#include "base/files.h"
#include "base/text.h"
#include "symbols/binary_state.h"
#include "symbols/demangle.h"

enum {
	VERSION_IS_HIDDEN = 0x8000,
	NOTE_OF_MARKER = 3
};

static const char *keep(struct probed_file *file, const char *text)
{
	return arena_string(&file->arena, text, strlen(text));
}

struct error *probed_file_open(const char *path, struct probed_file *file)
{
	struct elf_section section;

	*file = (struct probed_file){ .code.fd = -1 };
	file->code.path = file->path = keep(file, path);
	TRY(open_regular(path, &file->code.fd, &file->status));

	Elf *elf = file->code.elf = elf_of_fd(file->code.fd);

	elf_segments(elf, &file->segments);
	if (!file->segments.count || !(elf_contents(elf) & HAS_CODE))
		return error_new("%s is not an ELF program or library", path);
	file->arch = arch_of_elf_machine(elf_machine(elf));
	file->is_go = elf_section_named(elf, ".go.buildinfo", &section) ||
		      elf_section_named(elf, ".note.go.buildid", &section);
	TRY(binaries_new(&(struct symbol_options){ .server_use = SERVERS_NEVER },
			 &(struct recorded_system){ file->arch }, &file->binaries));
	file->binary = binaries_get(
		file->binaries, &(struct binary_identity){ BINARY_FILE, path, elf_build_id(elf) });
	return NULL;
}

void probed_file_close(struct probed_file *file)
{
	if (file->path)
		elf_handle_close(&file->code);
	binaries_free(file->binaries);
	vec_free(&file->segments);
	vec_free(&file->functions);
	vec_free(&file->markers);
	arena_free(&file->arena);
	*file = (struct probed_file){ 0 };
}

/* A full table spells a version as "name@OLD" or "name@@DEFAULT". Go's names may have an @ too. */
static void name_function(struct probed_file *file, const char *spelled,
			  struct file_function *function)
{
	size_t length = file->is_go ? strlen(spelled) : strcspn(spelled, "@");

	function->mangled = arena_string(&file->arena, spelled, length);
	function->is_old_version |= spelled[length] && spelled[length + 1] != '@';

	autofree char *plain = demangle(function->mangled);

	function->name = plain ? keep(file, plain) : function->mangled;
}

static void add_functions(struct probed_file *file, Elf *elf, uint32_t table_type)
{
	struct elf_section table, version_table;
	const char *source = NULL;

	if (!elf_section_of_type(elf, table_type, &table))
		return;

	struct elf_symbol_reader reader = elf_symbol_reader(elf, table.handle);
	Elf_Data *versions =
		table_type == SHT_DYNSYM && elf_section_of_type(elf, SHT_GNU_versym, &version_table)
			? elf_getdata(version_table.handle, NULL)
			: NULL;

	for (size_t i = 0; i < reader.count; i++) {
		struct elf_symbol symbol = { 0 };
		bool has_name = elf_read_symbol(&reader, i, &symbol);
		unsigned type = GELF_ST_TYPE(symbol.entry.st_info);
		struct file_function function = {
			.is_indirect = type == STT_GNU_IFUNC,
			.is_global = GELF_ST_BIND(symbol.entry.st_info) != STB_LOCAL,
		};
		GElf_Versym version;

		if (type == STT_FILE)
			source = has_name ? keep(file, symbol.name) : NULL;
		if (!has_name || !symbol.section || (type != STT_FUNC && !function.is_indirect) ||
		    !segments_offset(&file->segments, symbol.entry.st_value, &function.start))
			continue;
		function.end = function.start + symbol.entry.st_size;
		function.source = function.is_global ? NULL : source;
		function.is_old_version = versions && gelf_getversym(versions, (int)i, &version) &&
					  version & VERSION_IS_HIDDEN;
		name_function(file, symbol.name, &function);
		vec_push(&file->functions, function);
	}
}

static int compare_functions(const void *first, const void *second)
{
	const struct file_function *a = first, *b = second;

	return ORDER(a->start, b->start)	 ?:
		       strcmp(a->mangled, b->mangled) ?:
							ORDER(a->is_old_version, b->is_old_version);
}

const file_function_list *probed_file_functions(struct probed_file *file)
{
	struct binary_state *state = state_of(file->binary);

	if (file->has_read_functions)
		return &file->functions;
	file->has_read_functions = true;
	load_once(state);
	add_functions(file,
		      state->search.symbols ? state->search.symbols->elf : state->mini_symbols,
		      SHT_SYMTAB);
	add_functions(file, file->code.elf, SHT_DYNSYM);
	vec_sort(&file->functions, compare_functions);

	size_t kept = 0;

	/* Both tables list what is exported. */
	vec_each(function, &file->functions) {
		const struct file_function *last = kept ? &file->functions.items[kept - 1] : NULL;

		if (!last || last->start != function->start ||
		    strcmp(last->mangled, function->mangled) != 0)
			file->functions.items[kept++] = *function;
	}
	file->functions.count = kept;
	return &file->functions;
}

const struct file_function *probed_file_function_at(struct probed_file *file, uint64_t offset)
{
	const struct file_function *innermost = NULL;

	vec_each(function, probed_file_functions(file)) {
		if (function->start > offset)
			break;
		if (offset < function->end)
			innermost = function;
	}
	return innermost;
}

/* The note has three addresses, of its site, of .stapsdt.base and of its semaphore, then texts. */
static void add_marker(struct probed_file *file, struct cursor note)
{
	bool is_wide = gelf_getclass(file->code.elf) == ELFCLASS64;
	struct file_marker marker = { 0 };
	struct elf_section base;
	uint64_t addresses[3], moved_by = 0;

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		addresses[i] = is_wide ? cursor_u64(&note) : cursor_u32(&note);
	marker.provider = keep(file, cursor_string(&note));
	marker.name = keep(file, cursor_string(&note));
	marker.arguments = keep(file, cursor_string(&note));
	/* Prelinking moves the sections, and leaves the notes as they were. */
	if (addresses[1] && elf_section_named(file->code.elf, ".stapsdt.base", &base))
		moved_by = base.header.sh_addr - addresses[1];
	if (!note.overrun && addresses[0] &&
	    segments_offset(&file->segments, addresses[0] + moved_by, &marker.offset) &&
	    (!addresses[2] ||
	     segments_offset(&file->segments, addresses[2] + moved_by, &marker.semaphore)))
		vec_push(&file->markers, marker);
}

const file_marker_list *probed_file_markers(struct probed_file *file)
{
	Elf *elf = file->code.elf;
	struct elf_section section;

	if (file->has_read_markers || !elf_section_named(elf, ".note.stapsdt", &section))
		return &file->markers;
	file->has_read_markers = true;

	bool swap =
		(elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER == __BIG_ENDIAN);
	Elf_Data *data = elf_getdata(section.handle, NULL);
	size_t name_at, text_at;
	GElf_Nhdr note;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name_at, &text_at));)
		if (note.n_type == NOTE_OF_MARKER)
			add_marker(file,
				   cursor_over((char *)data->d_buf + text_at, note.n_descsz, swap));
	return &file->markers;
}
