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

/* Where a section's symbols go. */
struct section_placement {
	bool is_loaded, takes_labels;
	uint64_t shift; /* added to a symbol's value */
	uint64_t end;
};

typedef VEC(struct section_placement) placement_list;

struct got_slot {
	uint64_t address;
	const char *name; /* NULL if unknown */
	bool has_entry;	  /* in the .plt section */
};

typedef VEC(struct got_slot) got_slot_list;

/* One for each section, by its index. */
void elf_place_sections(Elf *elf, placement_list *placements);
/* The slots that the loader fills with a symbol's address, in order. */
void elf_read_got_slots(Elf *elf, got_slot_list *slots);
/* NULL if there is none. */
const struct got_slot *got_slot_at(const got_slot_list *slots, uint64_t address);

/* Adds .symtab and .dynsym. A module's symbols are placed as if it were loaded at 0. */
void elf_add_symbols(struct elf_rows *target, Elf *elf);
/* Adds the PLT entries. Call it last, since it names some by the symbols added before. */
void elf_add_plt_entries(struct elf_rows *target, Elf *elf);
/* Adds a row that is given by address, unless no segment holds it. */
void elf_add_row(struct elf_rows *target, struct symbol_row row);
/* Whether gold, LLD or mold linked it. They can give identical functions one body. */
bool elf_has_folding_linker(Elf *elf);
/* The source files of static functions, by the functions' file offsets. */
void elf_read_files_of_statics(Elf *elf, const segment_list *segments, struct intmap *files);
/* The MiniDebugInfo file packed in `elf`, or NULL. `image` must outlive it. */
Elf *elf_unpack_mini_symbols(Elf *elf, struct outbuf *image);
