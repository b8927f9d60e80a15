#include "analysis/sites/entry_site.h"

#include "base/text.h"

enum {
	LONGEST_STACK_CHECK = 10,
	MOST_SKIPPED = 6
};

/* The check jumps to a block that saves the arguments, calls morestack, and jumps to the start. */
static const struct instruction *restart_after(const struct checked_code *checked,
					       const struct instruction *check)
{
	const struct instruction *last = &vec_last(&checked->code.instructions);
	const struct instruction *at = disassembly_find(&checked->code, check->target);
	bool has_called = false;

	for (; at && at < last && !is_jump(at) && falls_through(at); at++)
		has_called |= at->kind == INSTRUCTION_CALL &&
			      (!at->name || starts_with(at->name, "runtime.morestack"));
	return at && has_called && at->has_target && at->target == checked->code.start ? at : NULL;
}

static size_t pass_stack_check(const struct checked_code *checked, struct entry_site *entry)
{
	size_t count = checked->code.instructions.count, after = 0;

	for (size_t i = 0; i + 1 < count && i < LONGEST_STACK_CHECK; i++) {
		const struct instruction *at = &checked->code.instructions.items[i], *restart;

		if (at->kind != INSTRUCTION_CONDITIONAL_JUMP)
			continue;
		restart = restart_after(checked, at);
		if (!restart)
			break;
		entry->restart = restart->address;
		after = i + 1;
	}
	return after;
}

static bool keeps_frame(const struct instruction *instruction)
{
	static const char *const movers[] = { "push", "pop", "enter", "leave", "pac", "syscall" };

	for (size_t i = 0; i < ARRAY_SIZE(movers); i++)
		if (starts_with(instruction->mnemonic, movers[i]))
			return false;
	return instruction->kind == INSTRUCTION_OTHER && falls_through(instruction) &&
	       !strstr(instruction->operands, "sp") && !strstr(instruction->operands, "x30");
}

/* What may fault or wait belongs to the call's time. */
static bool takes_no_time(const struct instruction *instruction)
{
	static const char *const quick[] = { "endbr64", "mov", "test", "cmp",
					     "xor",	"and", "add",  "sub" };

	for (size_t i = 0; i < ARRAY_SIZE(quick); i++)
		if (starts_with(instruction->mnemonic, quick[i]))
			return strchr(instruction->operands, '%')
				       ? !strpbrk(instruction->operands, "(:")
				       : !instruction->operands[0];
	return !strcmp(instruction->mnemonic, "lea");
}

/* x86's kernel does these in the breakpoint's handler. Any other costs a second trap. */
static bool is_emulated(const struct checked_code *checked, const struct instruction *at)
{
	bool pushes_register =
		at->size <= 2 && !strcmp(at->mnemonic, "push") && at->operands[0] == '%';

	return pushes_register ||
	       (is_jump(at) && at->has_target && !checked->has_indirect_jump &&
		at->target > at->address && checked_code_holds(checked, at->target));
}

struct error *entry_site_find(const struct checked_code *checked, bool is_go,
			      struct entry_site *entry)
{
	const struct instruction *all = checked->code.instructions.items;
	enum arch arch = checked->code.arch;

	*entry = (struct entry_site){ 0 };
	if (is_go && strstr(all[0].operands, "%fs:"))
		return error_new(
			"%s is from Go before 1.17, which keeps the goroutine in no register",
			checked->name);

	size_t at = is_go ? pass_stack_check(checked, entry) : 0;
	size_t last = MIN(at + MOST_SKIPPED, checked->code.instructions.count - 1);

	while (!is_probeable(arch, &all[at])) {
		if (at == last || !keeps_frame(&all[at]) || checked->is_target[at + 1])
			return error_new("%s starts with '%s', which the kernel will not probe",
					 checked->name, all[at].mnemonic);
		at++;
	}
	entry->offset = all[at].address;
	while (arch == ARCH_X86_64 && at < last && keeps_frame(&all[at]) &&
	       takes_no_time(&all[at]) && !checked->is_target[at + 1])
		if (is_emulated(checked, &all[++at]) && is_probeable(arch, &all[at]))
			entry->offset = all[at].address;
	return NULL;
}
