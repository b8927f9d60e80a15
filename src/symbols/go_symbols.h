/* Names, lines and inlined calls from Go's table. Strings live as long as the file's handle. */
#pragma once

#include "base/arena.h"
#include "symbols/elf_symbols.h"
#include "symbols/go_table.h"
#include "symbols/source_lines.h"

/* Adds a row for each Go function. Returns whether the file has any. */
bool go_add_symbols(struct elf_rows *target, Elf *elf);
/* As source_lines_find(), for an address of the link. The list is put in the arena. */
struct source_sites go_source_sites(const struct go_table *table, uint64_t address,
				    struct arena *arena);
