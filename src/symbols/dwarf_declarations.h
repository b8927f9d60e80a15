/* The declarations of one binary's functions, each kept once however many units repeat it. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/declaration.h"

/* Set the first, and leave the rest zero. */
struct declarations {
	bool keeps_mangled;
	struct hashset all;
	struct intmap by_origin, files_by_unit;
	struct arena arena;
};

/*
 * `scope` is a function or an inlined call. `skeleton` is that of its unit if the unit is split,
 * and otherwise NULL. Returns NULL if it has no name, and in Go, whose names are unique.
 */
const struct declaration *declarations_find(struct declarations *declarations, Dwarf_Die *scope,
					    Dwarf_Die *skeleton);
void declarations_free(struct declarations *declarations);
