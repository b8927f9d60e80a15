/* Names, lines and inlined calls from Go's table. Strings live as long as the file's handle. */
#pragma once

#include "base/arena.h"
#include "symbols/elf_symbols.h"
#include "symbols/go_table.h"
#include "symbols/source_lines.h"

/* Adds a row for each Go function. */
void go_add_symbols(struct elf_rows *target, Elf *elf);
/* Whether a file that was found on this machine has the table. No server is asked. */
bool binary_is_go(struct binary *binary);
/* As source_lines_find(), for an address of the link. The list is put in the arena. */
struct source_sites go_source_sites(const struct go_table *table, uint64_t address,
				    struct arena *arena);
