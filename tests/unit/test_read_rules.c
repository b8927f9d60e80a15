/* Rules read from machine code and from .sframe, against those of the same file's .eh_frame. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include "symbols/elf_file.h"
#include "unwind/cfi.h"
#include "unwind/code_paths.h"
#include "unwind/effect.h"
#include "unwind/sframe.h"
#include "unwind/step.h"

struct test_file {
	int fd;
	Elf *elf;
	Dwarf_CFI *cfi;
	const struct unwind_architecture *machine;
	struct bytes image;
};

static struct test_file open_or_skip(const char *path)
{
	struct test_file file = { open(path, O_RDONLY | O_CLOEXEC) };

	if (file.fd < 0) {
		print_message("%s is not installed\n", path);
		skip();
	}
	elf_version(EV_CURRENT);
	file.elf = elf_of_fd(file.fd);
	file.cfi = dwarf_getcfi_elf(file.elf);
	file.machine = machine_for_elf(elf_machine(file.elf));
	file.image.data = (const uint8_t *)elf_rawfile(file.elf, &file.image.size);
	return file;
}

static void close_file(struct test_file *file)
{
	dwarf_cfi_end(file->cfi);
	elf_end(file->elf);
	close(file->fd);
}

/* Every word of this stack, and every register, points to a different place in it. */
static struct state after_step(const struct unwind_architecture *machine, struct rule_draft *draft)
{
	static uint64_t words[1 << 14];
	struct state state = { machine, .stack = { (const uint8_t *)words, sizeof(words) } };

	for (size_t i = 0; !words[ARRAY_SIZE(words) - 1]; i++)
		words[i] = 8 * i + 64;
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		state_set(&state, i, 1024 + 256 * i);
	draft->rule.operations = draft->operations;
	assert_true(step_by_any_rule(&state, &draft->rule));
	return state;
}

static void sframe_agrees(void **path)
{
	struct test_file file = open_or_skip(*path);
	const struct unwind_architecture *machine = file.machine;
	struct elf_section table, text;
	size_t compared = 0;

	assert_true(elf_section_named(file.elf, ".sframe", &table));
	assert_true(elf_section_named(file.elf, ".text", &text));
	for (uint64_t at = text.header.sh_addr - 4;
	     at < text.header.sh_addr + text.header.sh_size + 4; at++) {
		struct rule_draft ours = { 0 }, theirs = { 0 };
		bool is_covered = cfi_rule(file.cfi, machine, at, &theirs);

		assert_int_equal(is_covered,
				 sframe_rule((struct sframe_table){ elf_section_bytes(&table),
								    table.header.sh_addr },
					     machine, at, &ours));
		if (!is_covered)
			continue;

		struct state found = after_step(machine, &ours),
			     wanted = after_step(machine, &theirs);

		assert_int_equal(found.registers[machine->pc], wanted.registers[machine->pc]);
		assert_int_equal(found.registers[machine->sp], wanted.registers[machine->sp]);
		assert_int_equal(found.registers[machine->fp], wanted.registers[machine->fp]);
		compared++;
	}
	assert_true(compared > 50);
	close_file(&file);
}

struct verdicts {
	size_t tried, found, wrong;
};

static bool is_same_source(struct register_source a, struct register_source b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

/* Rules that start from different registers can both be right. */
static void judge(const struct rule *ours, const struct rule *theirs, struct verdicts *verdicts)
{
	verdicts->tried++;
	if (!ours->count)
		return;
	verdicts->found++;
	if (ours->cfa.kind != IS_REGISTER || ours->cfa.base != theirs->cfa.base)
		return;

	bool is_wrong = ours->cfa.offset != theirs->cfa.offset;

	for (uint32_t i = 0; i < ours->count; i++)
		for (uint32_t j = 0; j < theirs->count; j++)
			is_wrong |= ours->sources[i].target == theirs->sources[j].target &&
				    ours->sources[i].kind == SAVED_AT_CFA &&
				    theirs->sources[j].kind == SAVED_AT_CFA &&
				    !is_same_source(ours->sources[i], theirs->sources[j]);
	verdicts->wrong += is_wrong;
}

static bool ends_function(void *end, uint64_t address)
{
	return address >= *(uint64_t *)end;
}

static void judge_function(const struct test_file *file, uint64_t start, uint64_t end,
			   uint64_t *seed, struct verdicts verdicts[2])
{
	struct code_to_follow code = { file->machine, file->image, ends_function, &end };
	struct instruction_effect effect;

	for (uint64_t at = start; at < end; at += effect.size) {
		effect = file->machine->effect(file->image, at);
		assert_int_not_equal(effect.size, 0);
		assert_true(at + effect.size <= end);
		if (next_random(seed) % 64 || file->machine->padding_size(file->image, at))
			continue;

		uint64_t place = effect.flow == FLOW_CALL ? at + effect.size - 1 : at;
		struct rule_draft theirs = { 0 }, entered = { 0 }, left = { 0 };

		if (!cfi_rule(file->cfi, file->machine, place, &theirs) || !theirs.rule.count)
			continue;
		rule_from_entry(&code, start, place, &entered);
		rule_from_return(&code, place, 64, &left);
		judge(&entered.rule, &theirs.rule, &verdicts[0]);
		judge(&left.rule, &theirs.rule, &verdicts[1]);
	}
}

/* In these libraries an address is also the offset in the file. */
static void code_agrees(void **path)
{
	struct test_file file = open_or_skip(*path);
	struct verdicts verdicts[2] = { 0 };
	struct elf_section section;
	struct elf_symbol symbol;
	uint64_t seed = 1;

	assert_true(elf_section_of_type(file.elf, SHT_DYNSYM, &section));

	struct elf_symbol_reader reader = elf_symbol_reader(file.elf, section.handle);

	for (size_t i = 0; i < reader.count; i++)
		if (elf_read_symbol(&reader, i, &symbol) &&
		    GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC)
			judge_function(&file, symbol.entry.st_value,
				       symbol.entry.st_value + symbol.entry.st_size, &seed,
				       verdicts);
	close_file(&file);
	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
		print_message("%zu places, %zu rules, %zu differ\n", verdicts[i].tried,
			      verdicts[i].found, verdicts[i].wrong);
	/* Some calls never return, and on i386 some pop an argument. */
	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++) {
		assert_true(verdicts[i].found > verdicts[i].tried * 8 / 10);
		assert_true(verdicts[i].wrong < verdicts[i].found / 25);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(sframe_agrees, "tests/fuzz/corpus/unwind/x86_64-v1"),
		cmocka_unit_test_prestate(sframe_agrees, "tests/fuzz/corpus/unwind/x86_64-v2"),
		cmocka_unit_test_prestate(sframe_agrees, "tests/fuzz/corpus/unwind/x86_64-v3"),
		cmocka_unit_test_prestate(sframe_agrees, "tests/fuzz/corpus/unwind/arm64-v1"),
		cmocka_unit_test_prestate(code_agrees, "/usr/lib/x86_64-linux-gnu/libc.so.6"),
		cmocka_unit_test_prestate(code_agrees, "/usr/i686-linux-gnu/lib/libc.so.6"),
		cmocka_unit_test_prestate(code_agrees, "/usr/aarch64-linux-gnu/lib/libc.so.6"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
