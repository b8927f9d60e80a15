/* One binary's debug information, read a unit at a time. For one thread at a time. */
#pragma once

#include "symbols/declaration.h"

/* NULL if the binary has none. Warns once if it proves damaged, now or later. */
struct dwarf_units *dwarf_units_open(struct binary *binary, const struct symbol_options *options,
				     const struct reporter *reporter);
void dwarf_units_close(struct dwarf_units *units);
/* By link-time address. The sites live as long as `units`. */
struct source_sites dwarf_units_find(struct dwarf_units *units, uint64_t address, bool with_lines);
/* See source_lines_declaration(). */
const struct declaration *dwarf_units_declaration(struct dwarf_units *units, uint64_t address,
						  unsigned site);
