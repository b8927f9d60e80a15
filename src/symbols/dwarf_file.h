/* A binary's DWARF, opened for one purpose, so that no other section is decompressed. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/arena.h"
#include "symbols/binary.h"
#include "symbols/elf_file.h"

/* All zeros is a closed one. For one thread at a time. */
struct dwarf_file {
	Dwarf *dwarf;
	struct elf_handle handle;
	struct arena unpacked; /* sections that libelf could not decompress */
	Dwfl *linker; /* for a kernel module, whose DWARF must be relocated; it owns `dwarf` */
	uint64_t text_start; /* where that put .text */
};

enum dwarf_outcome {
	DWARF_OPENED,
	DWARF_ABSENT,
	DWARF_DAMAGED,
};

/* For .debug_frame. */
bool dwarf_file_open_frames(struct binary *binary, struct dwarf_file *file);
/* For units and their lines. `shared` is the dwz file, which stays closed if there is none. */
enum dwarf_outcome dwarf_file_open_units(struct binary *binary, struct dwarf_file *file,
					 struct dwarf_file *shared);
/* Likewise, with the places of variables too. */
enum dwarf_outcome dwarf_file_open_variables(struct binary *binary, struct dwarf_file *file,
					     struct dwarf_file *shared);
void dwarf_file_close(struct dwarf_file *file);

/* What follows the prefix of a DWARF section's name, or NULL. */
const char *dwarf_section_name(const char *name);
/* Decompressed, the first time only; empty if that fails. Lives while `elf` and `arena` both do. */
struct bytes dwarf_section_bytes(Elf *elf, struct elf_section *section, struct arena *arena);

/* For a handle that stays open: a recording can name more files than a process may hold. */
void elf_handle_release_descriptor(struct elf_handle *handle);
