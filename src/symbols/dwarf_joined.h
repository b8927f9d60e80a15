/*
 * A split unit joined with its skeleton into an ordinary unit, which libdw reads like any other.
 * Left to itself, libdw joins only .dwo files at the paths that it chooses, and before 0.191 it
 * reads no package. So it is shown an ELF file in memory whose sections are the unit's shares.
 * The lines, and the files that calls refer to by number, stay with the skeleton.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "symbols/dwarf_package.h"

/* All zeros is a closed one. */
struct joined_unit {
	Dwarf_Die entry;
	Dwarf *dwarf;
	Elf *elf;
	struct arena arena;
};

/*
 * `base` is the skeleton's low address. The sections must outlive the unit. False, with the unit
 * left closed, if they hold none with this id.
 */
bool joined_unit_open(struct joined_unit *unit, const struct unit_sections *sections, uint64_t id,
		      uint64_t base);
void joined_unit_close(struct joined_unit *unit);
/* Without ".debug_" and ".dwo". */
const char *unit_section_name(enum unit_section section);
