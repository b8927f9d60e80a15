/* The files that a line table names, read without its rows, which libdw always reads too. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/vec.h"

struct listed_file {
	const char *folder, *name; /* either may be relative; "" if unknown */
};

/* By the numbers that the unit uses. */
typedef VEC(struct listed_file) listed_files;

/* Adds as many as can be read. They live while the unit's file and `arena` both do. */
void line_header_read(Dwarf_Die *unit, listed_files *files, struct arena *arena);
