/* What an ELF file is and holds. The file may be damaged or hostile; `elf` may be NULL. */
#pragma once

#include <gelf.h>

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/vec.h"

/* elfutils answers "none" when it runs out of memory. This ends the program if it last did. */
void elfutils_check_memory(void);

/* NULL unless the descriptor is that of an ELF file. */
Elf *elf_open_as(int fd, Elf_Cmd access);
/* Likewise, mapped. */
Elf *elf_of_fd(int fd);
struct build_id elf_build_id(Elf *elf);
uint16_t elf_machine(Elf *elf);
enum arch arch_of_elf_machine(uint32_t machine);

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name; /* "" if it has none */
};

/* Steps to the next section; start from all zeros. */
bool elf_next_section(Elf *elf, struct elf_section *section);
/* These two pass over sections whose bytes were stripped. */
bool elf_section_named(Elf *elf, const char *name, struct elf_section *section);
bool elf_section_of_type(Elf *elf, uint32_t type, struct elf_section *section);
struct bytes elf_section_bytes(const struct elf_section *section);

enum elf_content {
	HAS_CODE = 1,	 /* the bytes that were mapped, which a debug file lacks */
	HAS_SYMBOLS = 2, /* a full symbol table */
	HAS_DWARF = 4,
	HAS_MINI_SYMBOLS = 8, /* MiniDebugInfo: a packed table of the functions not exported */
};

unsigned elf_contents(Elf *elf);

struct segment {
	uint64_t address, offset, file_size, memory_size;
};

typedef VEC(struct segment) segment_list;

/* The loaded segments, with the offsets that they have in the file that was mapped. */
void elf_segments(Elf *elf, segment_list *segments);
/* Both return false if no segment holds the place. */
bool segments_offset(const segment_list *segments, uint64_t address, uint64_t *offset);
bool segments_address(const segment_list *segments, uint64_t offset, uint64_t *address);

/* A symbol table section with its names. */
struct elf_symbol_reader {
	Elf_Data *symbols, *large_indexes;
	struct bytes names;
	size_t count;
};

struct elf_symbol {
	GElf_Sym entry;
	const char *name;
	uint32_t section; /* 0 if it lies in none */
};

struct elf_symbol_reader elf_symbol_reader(Elf *elf, Elf_Scn *section);
/* False if there is no such symbol, or it has no name. */
bool elf_read_symbol(const struct elf_symbol_reader *reader, size_t index,
		     struct elf_symbol *symbol);
