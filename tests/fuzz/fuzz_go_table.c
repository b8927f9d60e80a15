#include "symbols/go_symbols.h"
#include "unwind/go_rules.h"

enum {
	MOST_FUNCTIONS = 16,
	MOST_BYTES = 32, /* of each */
};

static void ask_about(const struct go_table *table, uint64_t address, struct arena *arena)
{
	go_source_sites(table, address, arena);
	for (enum arch arch = 0; arch < ARCH_COUNT; arch++) {
		struct rule_draft draft;

		memset(&draft.rule, 0, sizeof(draft.rule));
		if (machine_for_arch(arch))
			go_rule(table, machine_for_arch(arch), address, &draft.rule);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *image = xmemdup(data, size);
	scoped(arena_free) struct arena arena = { 0 };
	symbol_rows rows = { 0 };
	struct go_table table;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(image, size);
	go_add_symbols(&(struct elf_rows){ .rows = &rows }, elf);
	go_table_open(&table, elf);
	for (size_t i = 0; i < MIN(rows.count, MOST_FUNCTIONS); i++)
		for (unsigned offset = 0; offset < MOST_BYTES; offset++)
			ask_about(&table, rows.items[i].start + offset, &arena);
	go_table_close(&table);
	vec_free(&rows);
	elf_end(elf);
	return 0;
}
