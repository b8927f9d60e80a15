/* The rows that an ELF file gives a symbol table. Their names live as long as the file's handle. */
#pragma once

#include "base/hash.h"
#include "base/outbuf.h"
#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

struct elf_rows {
	symbol_rows *rows;
	const segment_list *segments; /* to turn addresses into file offsets; NULL keeps them */
	struct intmap resolvers;      /* the names of indirect functions, by address */
};

/* Adds .symtab and .dynsym. A module's symbols are placed as if it were loaded at 0. */
void elf_add_symbols(struct elf_rows *target, Elf *elf);
/* Adds the PLT entries. Call it last, since it names some by the symbols added before. */
void elf_add_plt_entries(struct elf_rows *target, Elf *elf);
/* Adds a row that is given by address, unless no segment holds it. */
void elf_add_row(struct elf_rows *target, struct symbol_row row);
/* The MiniDebugInfo file packed in `elf`, or NULL. `image` must outlive it. */
Elf *elf_unpack_mini_symbols(Elf *elf, struct outbuf *image);
