#include "unwind/code_file.h"

#include <dwarf.h>
#include <fnmatch.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"
#include "symbols/dwarf_file.h"
#include "symbols/elf_file.h"
#include "symbols/jit_image.h"
#include "unwind/bare_code.h"
#include "unwind/cfi.h"
#include "unwind/go_rules.h"
#include "unwind/roots.h"
#include "unwind/sframe.h"
#include "unwind/step.h"

enum {
	ENTRY_CODE_SIZE = 128, /* the most that a loader's nameless entry code is taken to span */
	SEGMENT_SFRAME = 0x6474e554,
};

static const char *const plt_sections[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };

struct extent {
	uint64_t start, size; /* in the file */
};

typedef VEC(struct extent) extent_list;

struct code_file {
	struct binary *binary;
	const struct unwind_architecture *machine;
	struct elf_handle handle;
	struct bytes image;
	struct outbuf own_image; /* empty unless the file is only in memory */
	bool is_jit_code;
	uint64_t entry; /* a link-time address */
	extent_list code, plts;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct sframe_table sframe;
	struct go_table go;
	struct bare_code bare;
	struct dwarf_file debug;
	bool sought_debug_frame;
	struct intmap rules;	 /* by address */
	struct hashset distinct; /* a few hundred serve a whole file, and stay in the cache */
	struct arena arena;
};

static bool is_plt(const char *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(plt_sections); i++)
		if (!strcmp(section, plt_sections[i]))
			return true;
	return false;
}

static void add_extent(const struct code_file *file, extent_list *list, uint64_t start,
		       uint64_t size)
{
	if (start < file->image.size)
		vec_push(list, (struct extent){ start, MIN(size, file->image.size - start) });
}

static const struct extent *find_extent(const extent_list *list, uint64_t address)
{
	vec_each(extent, list)
		if (address - extent->start < extent->size)
			return extent;
	return NULL;
}

static void find_code(struct code_file *file)
{
	Elf *elf = file->handle.elf;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			add_extent(file, &file->code, segment.p_offset, segment.p_filesz);
		else if (segment.p_type == SEGMENT_SFRAME && segment.p_offset < file->image.size)
			file->sframe = (struct sframe_table){
				{ file->image.data + segment.p_offset,
				  MIN(segment.p_filesz, file->image.size - segment.p_offset) },
				segment.p_vaddr
			};
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);)
		if (is_plt(section.name))
			add_extent(file, &file->plts, section.header.sh_offset,
				   section.header.sh_size);
}

/* Takes over the handle. */
static struct code_file *code_file_new(struct binary *binary, struct elf_handle handle)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(handle.elf, &header) || !machine_for_elf(header.e_machine)) {
		elf_handle_close(&handle);
		return NULL;
	}

	struct code_file *file = xcalloc(1, sizeof(*file));

	file->binary = binary;
	file->machine = machine_for_elf(header.e_machine);
	file->handle = handle;
	file->entry = header.e_entry;
	file->image.data = (const uint8_t *)elf_rawfile(handle.elf, &file->image.size);
	file->eh_frame = dwarf_getcfi_elf(handle.elf);
	file->is_jit_code = binary->identity.kind == BINARY_JIT ||
			    !fnmatch(JIT_IMAGE_PATTERN, binary->identity.path, 0);
	file->bare = (struct bare_code){ binary, file->machine, file->image };
	find_code(file);
	go_table_open(&file->go, handle.elf);
	return file;
}

struct code_file *code_file_open(struct binary *binary)
{
	struct elf_handle handle;

	if (!binary_open_elf(binary, ELF_CODE, &handle))
		return NULL;
	elf_handle_release_descriptor(&handle);
	return code_file_new(binary, handle);
}

struct code_file *code_file_of_jit_image(struct binary *binary, struct outbuf image)
{
	elf_version(EV_CURRENT);

	struct code_file *file = code_file_new(
		binary, (struct elf_handle){ elf_memory(image.data, image.size), -1 });

	if (file)
		file->own_image = image;
	else
		outbuf_free(&image);
	return file;
}

void code_file_close(struct code_file *file)
{
	dwarf_cfi_end(file->eh_frame);
	dwarf_file_close(&file->debug);
	elf_handle_close(&file->handle);
	outbuf_free(&file->own_image);
	go_table_close(&file->go);
	bare_code_free(&file->bare);
	vec_free(&file->code);
	vec_free(&file->plts);
	intmap_free(&file->rules);
	hashset_free(&file->distinct);
	arena_free(&file->arena);
	free(file);
}

static Dwarf_CFI *debug_frame(struct code_file *file)
{
	if (!file->sought_debug_frame && dwarf_file_open_frames(file->binary, &file->debug))
		file->debug_frame = dwarf_getcfi(file->debug.dwarf);
	file->sought_debug_frame = true;
	return file->debug_frame;
}

static void clear_draft(const struct code_file *file, struct rule_draft *draft)
{
	memset(draft->room, 0, sizeof(draft->room)); /* padding too, as rules are compared whole */
	/* What is known of compilers' prologues and calls does not hold for a JIT's. */
	draft->rule.image = file->is_jit_code ? NULL : &file->image;
	draft->operation_count = 0;
}

/* A return address lies one byte before the code, and a thread in the system call just after. */
static bool is_in_trampoline(struct bytes image, uint64_t address, struct bytes code)
{
	uint64_t first = address - MIN(address, code.size);
	uint64_t end = MIN(address + 1 + code.size, image.size);

	return code.size && memmem(image.data + first, end - first, code.data, code.size);
}

static bool trampoline_rule(const struct code_file *file, uint64_t address,
			    struct rule_draft *draft)
{
	const struct unwind_architecture *machine = file->machine;

	for (size_t i = 0; i < ARRAY_SIZE(machine->trampolines); i++) {
		const struct trampoline *trampoline = &machine->trampolines[i];

		if (is_in_trampoline(file->image, address, trampoline->code)) {
			clear_draft(file, draft);
			describe_signal_frame(machine, trampoline, &draft->rule);
			return true;
		}
	}
	return false;
}

static bool plt_rule(const struct code_file *file, uint64_t address, struct rule *rule)
{
	const struct unwind_architecture *machine = file->machine;
	const struct extent *plt = find_extent(&file->plts, address);
	unsigned words = machine->link == NO_REGISTER;

	if (!plt)
		return false;
	if (machine->words_pushed_in_plt)
		words += machine->words_pushed_in_plt(
			(struct bytes){ file->image.data + plt->start, plt->size },
			address - plt->start);
	rule->kind = RULE_EXACT;
	rule->cfa = (struct register_source){ IS_REGISTER, .base = machine->sp,
					      .offset = (int32_t)(machine->cfa_bias +
								  words * machine->word_size) };
	if (machine->link == NO_REGISTER)
		rule_add(rule, (struct register_source){ SAVED_AT_CFA, machine->pc,
							 .offset = -machine->word_size });
	else
		rule_add(rule, (struct register_source){ IS_REGISTER, machine->pc, machine->link });
	return true;
}

/* A stripped loader has neither a name nor unwind information for its first instructions. */
static bool is_entry_code(const struct code_file *file, uint64_t linked)
{
	autofree Dwarf_Frame *frame = NULL;

	return file->entry && linked - file->entry < ENTRY_CODE_SIZE &&
	       dwarf_cfi_addrframe(file->eh_frame, file->entry, &frame);
}

/* For code that .eh_frame does not cover. */
static void draft_fallback(struct code_file *file, uint64_t address, uint64_t linked,
			   struct rule_draft *draft)
{
	const struct symbol *symbol = binary_symbol(file->binary, address, 0);

	if (trampoline_rule(file, address, draft) || plt_rule(file, address, &draft->rule) ||
	    go_rule(&file->go, file->machine, linked, &draft->rule))
		return;
	if (symbol ? is_root_function(symbol->mangled)
		   : is_entry_code(file, linked) ||
			     is_thread_start(file->machine, file->image, address))
		draft->rule.kind = RULE_ROOT;
	else if (!sframe_rule(file->sframe, file->machine, linked, draft) &&
		 !cfi_rule(debug_frame(file), file->machine, linked, draft)) {
		clear_draft(file, draft);
		bare_code_rule(&file->bare, address, symbol, draft);
	}
}

/* The kernel copies nothing below the stack pointer, where a leaf may keep words. */
static bool needs_red_zone(const struct code_file *file, const struct rule_draft *draft)
{
	struct register_source cfa = draft->rule.cfa;

	if (cfa.kind != IS_EXPRESSION || cfa.length < 2)
		return false;

	const Dwarf_Op *first = draft->operations + cfa.offset;

	return first->atom == DW_OP_breg0 + file->machine->sp && (int64_t)first->number < 0 &&
	       first[1].atom == DW_OP_deref;
}

/* The code may show another way to the caller. If not, the table's rule tells why there is none. */
static void avoid_red_zone(struct code_file *file, uint64_t address, struct rule_draft *draft)
{
	struct rule_draft other;

	clear_draft(file, &other);
	bare_code_rule(&file->bare, address, binary_symbol(file->binary, address, 0), &other);
	if (other.rule.count && !needs_red_zone(file, &other))
		*draft = other;
}

/*
 * An instruction that does nothing has the rule of the next. glibc's lazy binding on arm64 opens
 * with one, and tells only after it of what the PLT has pushed.
 */
static bool eh_frame_rule(struct code_file *file, uint64_t address, uint64_t linked,
			  struct rule_draft *draft)
{
	const struct unwind_architecture *machine = file->machine;
	unsigned idle = machine->idle_size ? machine->idle_size(file->image, address) : 0;

	if (idle && cfi_rule(file->eh_frame, machine, linked + idle, draft) &&
	    draft->rule.kind == RULE_EXACT)
		return true;
	clear_draft(file, draft);
	return cfi_rule(file->eh_frame, machine, linked, draft);
}

static void draft_rule(struct code_file *file, uint64_t address, struct rule_draft *draft)
{
	uint64_t linked = binary_link_address(file->binary, address);

	clear_draft(file, draft);
	if (!find_extent(&file->code, address))
		draft->rule.kind = RULE_NOT_CODE;
	else if (!eh_frame_rule(file, address, linked, draft))
		draft_fallback(file, address, linked, draft);
	else if (needs_red_zone(file, draft))
		avoid_red_zone(file, address, draft);
	/* Some kernels describe their trampoline as if it were an ordinary function. */
	else if (file->binary->identity.kind == BINARY_VDSO && draft->rule.kind != RULE_SIGNAL)
		trampoline_rule(file, address, draft);
}

static void draft_jit_rule(struct code_file *file, uint64_t address, struct rule_draft *draft)
{
	clear_draft(file, draft);
	if (cfi_rule(file->eh_frame, file->machine, address, draft))
		return;
	clear_draft(file, draft);
	draft->rule.kind = RULE_GUESS;
}

static size_t rule_size(const struct rule *rule)
{
	return sizeof(*rule) + rule->count * sizeof(struct register_source);
}

static bool is_same_rule(const void *item, const void *key)
{
	return rule_size(item) == rule_size(key) && !memcmp(item, key, rule_size(key));
}

static struct rule *keep_rule(struct code_file *file, struct rule_draft *draft)
{
	step_prepare(&draft->rule, file->machine);
	if (draft->operation_count)
		draft->rule.operations = arena_copy(&file->arena, draft->operations,
						    draft->operation_count * sizeof(Dwarf_Op));

	uint64_t hash = hash_bytes(&draft->rule, rule_size(&draft->rule));
	struct rule *rule = hashset_find(&file->distinct, hash, is_same_rule, &draft->rule);

	if (!rule) {
		rule = arena_copy(&file->arena, &draft->rule, rule_size(&draft->rule));
		hashset_add(&file->distinct, hash, rule);
	}
	return rule;
}

const struct rule *code_file_rule(struct code_file *file, uint64_t address)
{
	struct rule *rule = intmap_get(&file->rules, address);
	struct rule_draft draft;

	if (!rule) {
		(file->is_jit_code ? draft_jit_rule : draft_rule)(file, address, &draft);
		rule = keep_rule(file, &draft);
		intmap_put(&file->rules, address, rule);
	}
	return rule;
}
