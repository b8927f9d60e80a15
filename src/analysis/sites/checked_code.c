#include "analysis/sites/checked_code.h"

#include "base/text.h"

enum {
	LOCK_PREFIX = 0xf0
};

static bool is_one_of(const char *mnemonic, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(mnemonic, words[i]))
			return true;
	return false;
}

static bool is_trap(const struct instruction *instruction)
{
	static const char *const traps[] = { "ud2", "int3", "hlt", "brk", "udf" };

	return is_one_of(instruction->mnemonic, traps, ARRAY_SIZE(traps));
}

bool falls_through(const struct instruction *instruction)
{
	return instruction->kind != INSTRUCTION_JUMP && instruction->kind != INSTRUCTION_RETURN &&
	       !is_trap(instruction);
}

/* Some kernels judge a VEX or EVEX opcode as if it were an old one, and refuse many. */
static bool is_probeable_on_x86(const struct instruction *instruction)
{
	static const uint8_t refused[] = { 0x26, 0x2e, 0x36, 0x3e, LOCK_PREFIX, 0xc4, 0xc5, 0x62 };
	static const uint8_t allowed_prefixes[] = { 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };
	static const char *const privileged[] = { "int", "cli", "sti", "in", "out", "iretq" };
	size_t at = 0;

	while (at + 1 < instruction->size &&
	       memchr(allowed_prefixes, instruction->bytes[at], sizeof(allowed_prefixes)))
		at++;
	return !memchr(refused, instruction->bytes[at], sizeof(refused)) &&
	       !(instruction->has_target && instruction->bytes[0] == 0x66) &&
	       !is_one_of(instruction->mnemonic, privileged, ARRAY_SIZE(privileged));
}

static bool is_probeable_on_arm64(const struct instruction *instruction)
{
	static const char *const waits[] = { "yield", "wfe", "wfi", "sev", "sevl", "svc", "msr" };
	uint32_t word = le32toh(load_u32(instruction->bytes, false));
	bool is_exclusive = (word & 0x3f800000) == 0x08000000;
	/* retaa, braa and their like, which it neither steps nor simulates. */
	bool is_authenticated_branch = (word & 0xfe000800) == 0xd6000800;

	return !is_exclusive && !is_authenticated_branch &&
	       !is_one_of(instruction->mnemonic, waits, ARRAY_SIZE(waits));
}

bool is_probeable(enum arch arch, const struct instruction *instruction)
{
	return instruction->kind != INSTRUCTION_UNKNOWN && !is_trap(instruction) &&
	       (arch == ARCH_ARM64 ? is_probeable_on_arm64 : is_probeable_on_x86)(instruction);
}

/* glibc jumps over a lock prefix when it has one thread. */
static bool is_start_of(const struct instruction *instruction, uint64_t offset)
{
	return offset == instruction->address ||
	       (offset == instruction->address + 1 && instruction->bytes[0] == LOCK_PREFIX);
}

static size_t index_of(const struct checked_code *checked, const struct instruction *instruction)
{
	return (size_t)(instruction - checked->code.instructions.items);
}

/* False if control leads into the middle of an instruction. */
static bool mark_reached(struct checked_code *checked, uint64_t from)
{
	const struct instruction *end = &vec_last(&checked->code.instructions) + 1;
	VEC(uint64_t) pending = { 0 };
	bool is_sound = true;

	vec_push(&pending, from);
	while (pending.count && is_sound) {
		uint64_t offset = pending.items[--pending.count];
		const struct instruction *at = disassembly_find(&checked->code, offset);

		is_sound = !at || is_start_of(at, offset);
		for (; at && at < end && !checked->is_reached[index_of(checked, at)]; at++) {
			checked->is_reached[index_of(checked, at)] = true;
			if (at->has_target)
				vec_push(&pending, at->target);
			if (!falls_through(at))
				break;
		}
	}
	vec_free(&pending);
	return is_sound;
}

/* A function takes the address of its own middle for a computed goto, or else for a table. */
static void look_for_data(struct checked_code *checked)
{
	bool takes_own_address = false;

	vec_each(at, &checked->code.instructions) {
		const struct instruction *target =
			at->has_target ? disassembly_find(&checked->code, at->target) : NULL;

		if (target && is_jump(at))
			checked->is_target[index_of(checked, target)] = true;
		checked->may_hold_data |= target && !is_start_of(target, at->target);
		checked->may_hold_data |= at->kind == INSTRUCTION_UNKNOWN &&
					  !checked->is_reached[index_of(checked, at)];
		checked->has_indirect_jump |= at->kind == INSTRUCTION_JUMP && !at->has_target;
		if (!at->has_reference || at->reference == checked->code.start ||
		    !checked_code_holds(checked, at->reference) || !strcmp(at->mnemonic, "adrp"))
			continue;
		if (!strcmp(at->mnemonic, "lea") || !strcmp(at->mnemonic, "adr"))
			takes_own_address = true;
		else /* A literal on arm64 is whole words, which hide no instruction. */
			checked->may_hold_data |= checked->code.arch != ARCH_ARM64;
	}
	checked->may_hold_data |= takes_own_address && !checked->has_indirect_jump;
}

struct error *checked_code_read(struct probed_file *file, uint64_t offset,
				struct checked_code *checked)
{
	const struct file_function *function = probed_file_function_at(file, offset);
	struct symbol bounds = { 0 };

	*checked =
		(struct checked_code){ .name = function ? function->name : "a nameless function" };
	if (file->arch != ARCH_X86_64 && file->arch != ARCH_ARM64)
		return error_new("%s is neither x86-64 nor arm64 code", file->path);
	if (function)
		bounds = (struct symbol){ function->start, function->end };
	else if (!disassembly_bounds(file->binary, offset, &bounds.start, &bounds.end))
		return error_new("nothing in %s says where the function at offset %#" PRIx64
				 " starts and ends",
				 file->path, offset);
	TRY(disassembly_read(&(struct disassembly_request){ file->binary, &bounds },
			     &checked->code));
	checked->is_reached = xcalloc(checked->code.instructions.count, sizeof(bool));
	checked->is_target = xcalloc(checked->code.instructions.count, sizeof(bool));
	if (!checked_code_holds(checked, offset) || checked->code.uncertain_count ||
	    !mark_reached(checked, checked->code.start))
		return error_new(
			"%s has bytes that cannot be told from data, and a probe among them "
			"could change the program",
			checked->name);
	look_for_data(checked);
	return NULL;
}

struct error *checked_code_enter_at(struct checked_code *checked, uint64_t offset)
{
	return mark_reached(checked, offset)
		       ? NULL
		       : error_new("a jump leads inside an instruction of %s", checked->name);
}

void checked_code_free(struct checked_code *checked)
{
	disassembly_free(&checked->code);
	free(checked->is_reached);
	free(checked->is_target);
}

struct error *checked_code_verify(const struct checked_code *checked,
				  const struct instruction *instruction)
{
	if (checked->may_hold_data && !checked->is_reached[index_of(checked, instruction)])
		return error_new("%s+%#" PRIx64 " may be data, and a probe there could change the "
				 "program",
				 checked->name, instruction->address - checked->code.start);
	return NULL;
}

struct error *probed_file_check_offset(struct probed_file *file, uint64_t offset)
{
	scoped(checked_code_free) struct checked_code checked;

	TRY(checked_code_read(file, offset, &checked));

	const struct instruction *at = disassembly_find(&checked.code, offset);
	uint64_t start = checked.code.start;

	if (at->address != offset)
		return error_new("%s+%#" PRIx64
				 " is inside an instruction, which starts at +%#" PRIx64,
				 checked.name, offset - start, at->address - start);
	TRY(checked_code_verify(&checked, at));
	return is_probeable(file->arch, at)
		       ? NULL
		       : error_new("the kernel will not probe '%s' at %s+%#" PRIx64, at->mnemonic,
				   checked.name, offset - start);
}
