#include "disassembly/function_code.h"

#include "symbols/demangle.h"
#include "symbols/jit.h"
#include "unwind/function_index.h"

enum {
	/* Shown from the address on, where nothing says where a function starts or ends. */
	UNBOUNDED_CODE_SIZE = 256
};

static struct error *open_jit_code(const struct symbol *symbol, struct function_code *code)
{
	struct binary_state *state = state_of(code->binary);
	struct jit_code found;

	if (!symbol)
		return error_new("no jitdump has this code");
	load_once(state);
	TRY(jit_code_of(state->jit, symbol, &found));
	code->bytes = found.bytes;
	code->start = symbol->start;
	code->time = found.time;
	code->moved_by = symbol->start - found.first_address;
	code->arch = arch_of_elf_machine(found.machine) ?: state->set->setting.system.arch;
	return NULL;
}

static struct error *describe_missing_file(struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	const char *name = binary->identity.path;
	const char *cure = "put the recorded build under --symfs, or run `dwell archive` where it "
			   "was recorded";
	struct error *error;

	if (binary->identity.kind == BINARY_KERNEL) {
		name = "the kernel";
		cure = "give the recorded kernel's uncompressed image with --vmlinux, or install "
		       "its "
		       "debug package (linux-image-*-dbg, kernel-debuginfo)";
	}
	pthread_mutex_lock(&state->lock);

	const struct file_search *search = &state->search;
	const char *cause = search->code      ? "its file has changed since dwell began"
			    : search->symbols ? "only a debug file was found, which has no code"
					      : search->log.refusal ?: "its file was not found";

	error = error_new("the code of %s is not at hand: %s; %s", name, cause, cure);
	pthread_mutex_unlock(&state->lock);
	return error;
}

/* The part of `bytes` from `offset` on, of at most `size` bytes. */
static struct bytes part_of(struct bytes bytes, uint64_t offset, uint64_t size)
{
	if (offset >= bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ bytes.data + offset, MIN(size, bytes.size - offset) };
}

static struct bytes image_of(Elf *elf)
{
	size_t size = 0;
	const char *data = elf_rawfile(elf, &size);

	return (struct bytes){ (const uint8_t *)data, data ? size : 0 };
}

/* Narrows the link addresses to the section that holds `address`. */
static void keep_within_section(Elf *elf, uint64_t address, uint64_t *start, uint64_t *end)
{
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const GElf_Shdr *header = &section.header;

		if (header->sh_flags & SHF_EXECINSTR &&
		    address - header->sh_addr < header->sh_size) {
			*start = MAX(*start, header->sh_addr);
			*end = MIN(*end, header->sh_addr + header->sh_size);
		}
	}
}

static bool find_unwind_bounds(Elf *elf, uint64_t address, uint64_t *start, uint64_t *end)
{
	bool is_big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;

		struct bytes index = part_of(image_of(elf), segment.p_offset, segment.p_filesz);

		return function_index_bounds(
			cursor_over(index.data, index.size,
				    is_big_endian != (__BYTE_ORDER == __BIG_ENDIAN)),
			segment.p_vaddr, address, start, end);
	}
	return false;
}

static void find_linked_code(const struct disassembly_request *request, struct function_code *code)
{
	const struct symbol *symbol = request->symbol;
	uint64_t address = symbol ? symbol->start : request->address;
	uint64_t linked = binary_link_address(code->binary, address), start = linked, end;
	Elf *elf = code->file.elf;

	if (symbol) {
		end = linked + (symbol->end - symbol->start);
	} else if (!find_unwind_bounds(elf, linked, &start, &end)) {
		end = linked + UNBOUNDED_CODE_SIZE;
		code->has_guessed_end = true;
	}
	keep_within_section(elf, linked, &start, &end);
	code->link_bias = linked - address;
	code->start = start - code->link_bias;
	elf_segments(elf, &code->segments);
	vec_each(segment, &code->segments)
		if (start - segment->address < segment->file_size)
			code->bytes =
				part_of(part_of(image_of(elf), segment->offset, segment->file_size),
					start - segment->address, end - start);
}

static int compare_patches(const void *a, const void *b)
{
	return ORDER(((const struct code_patch *)a)->address,
		     ((const struct code_patch *)b)->address);
}

/* `base` is the address of the section that they apply to. */
static void read_patches(const struct elf_section *relocations, uint64_t base,
			 const placement_list *placements, struct function_code *code)
{
	Elf *elf = code->file.elf;
	struct elf_symbol_reader symbols =
		elf_symbol_reader(elf, elf_getscn(elf, relocations->header.sh_link));
	Elf_Data *data = elf_getdata(relocations->handle, NULL);
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		struct code_patch patch = { base + relocation.r_offset, "" };
		struct elf_symbol symbol = { 0 };

		if (patch.address - code->start >= code->bytes.size)
			continue;
		if (elf_read_symbol(&symbols, GELF_R_SYM(relocation.r_info), &symbol))
			patch.name = symbol.name;
		else if (GELF_ST_TYPE(symbol.entry.st_info) == STT_SECTION)
			symbol.section = symbol.entry.st_shndx;
		patch.is_placed = symbol.section < placements->count &&
				  placements->items[symbol.section].is_loaded;
		if (patch.is_placed)
			patch.value = code->binary->identity.start +
				      placements->items[symbol.section].shift +
				      symbol.entry.st_value + (uint64_t)relocation.r_addend;
		vec_push(&code->patches, patch);
	}
	vec_sort(&code->patches, compare_patches);
}

static void find_module_code(const struct disassembly_request *request, struct function_code *code)
{
	const struct symbol *symbol = request->symbol;
	uint64_t size = symbol ? symbol->end - symbol->start : UNBOUNDED_CODE_SIZE;
	placement_list placements = { 0 };
	Elf *elf = code->file.elf;
	size_t holder = 0;

	code->start = symbol ? symbol->start : request->address;
	code->link_bias = -code->binary->identity.start;
	code->has_guessed_end = !symbol;
	elf_place_sections(elf, &placements);

	uint64_t offset = code->start + code->link_bias;

	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		const struct section_placement *place =
			&placements.items[elf_ndxscn(section.handle)];

		if (place->is_loaded && offset >= place->shift && offset < place->end) {
			holder = elf_ndxscn(section.handle);
			code->bytes =
				part_of(elf_section_bytes(&section), offset - place->shift, size);
		}
	}
	for (struct elf_section section = { 0 }; holder && elf_next_section(elf, &section);)
		if (section.header.sh_type == SHT_RELA && section.header.sh_info == holder)
			read_patches(&section, placements.items[holder].shift - code->link_bias,
				     &placements, code);
	vec_free(&placements);
}

/* Its names may be from kallsyms, so nothing has yet shown that the file lies as the module did. */
static struct error *check_module_layout(const struct symbol *symbol, struct function_code *code)
{
	symbol_rows rows = { 0 };
	struct elf_rows target = { &rows };
	bool agrees = false;

	elf_add_symbols(&target, code->file.elf);
	vec_each(row, &rows)
		agrees |= row->start == symbol->start + code->link_bias &&
			  !strcmp(row->name, symbol->mangled);
	intmap_free(&target.resolvers);
	vec_free(&rows);
	return agrees ? NULL
		      : error_new("%s does not have %s where the recorded module had it",
				  code->file.path, symbol->name);
}

static struct error *open_file_code(const struct disassembly_request *request,
				    struct function_code *code)
{
	struct binary *binary = code->binary;
	bool is_module = binary->identity.kind == BINARY_MODULE;

	if (!binary_open_elf(binary, ELF_CODE, &code->file))
		return describe_missing_file(binary);
	code->arch = arch_of_elf_machine(elf_machine(code->file.elf));
	(is_module ? find_module_code : find_linked_code)(request, code);
	if (is_module && request->symbol)
		TRY(check_module_layout(request->symbol, code));
	if (!code->bytes.size)
		return error_new("%s has no code at %#" PRIx64,
				 code->file.path ?: binary->identity.path,
				 code->start + code->link_bias);
	return NULL;
}

struct error *function_code_open(const struct disassembly_request *request,
				 struct function_code *code)
{
	*code = (struct function_code){ request->binary, .file.fd = -1 };
	if (!request->binary)
		return error_new("the address lies in no known file");
	switch (request->binary->identity.kind) {
	case BINARY_JIT:
		return open_jit_code(request->symbol, code);
	case BINARY_KERNEL_CODE:
		return error_new("the kernel made this code as it ran, and no file has its bytes");
	case BINARY_OTHER:
		return error_new("no file has the bytes of %s", request->binary->identity.path);
	default:
		return open_file_code(request, code);
	}
}

void function_code_close(struct function_code *code)
{
	elf_handle_close(&code->file);
	vec_free(&code->patches);
	vec_free(&code->segments);
	vec_free(&code->slots);
}

/* Code that was built with -fno-plt, as Rust's is, calls through these. */
static const char *got_slot_name(struct function_code *code, uint64_t linked, struct arena *arena)
{
	if (!code->has_read_slots)
		elf_read_got_slots(code->file.elf, &code->slots);
	code->has_read_slots = true;

	const struct got_slot *slot = got_slot_at(&code->slots, linked);

	if (!slot || !slot->name)
		return NULL;

	autofree char *plain = state_of(code->binary)->set->setting.options.keep_mangled
				       ? NULL
				       : demangle(slot->name);
	autofree char *name = xasprintf("%s@got", plain ?: slot->name);

	return arena_string(arena, name, strlen(name));
}

void function_code_name(struct function_code *code, struct instruction *instruction,
			struct arena *arena)
{
	enum binary_kind kind = code->binary->identity.kind;
	bool is_by_offset = kind == BINARY_FILE || kind == BINARY_VDSO;
	uint64_t address = instruction->has_target ? instruction->target : instruction->reference;
	uint64_t linked = address + code->link_bias;

	/* Other segments lie at other distances from their place in the file. */
	if (is_by_offset && !segments_offset(&code->segments, linked, &address))
		return;

	const struct symbol *symbol = binary_symbol(code->binary, address, code->time);

	/* Data that follows a label need have nothing to do with it. */
	if (symbol && (!symbol->is_label || address == symbol->start || instruction->has_target)) {
		instruction->name = symbol->name;
		instruction->name_offset = address - symbol->start;
	} else if (is_by_offset && instruction->has_reference) {
		instruction->name = got_slot_name(code, linked, arena);
	}
}
