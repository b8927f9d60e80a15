/*
 * Finds the units that a binary keeps outside itself, in .dwo files or a .dwp package. The binary
 * has a skeleton of each, with the unit's id, and a file is used only if it holds a unit with that
 * id. Files are opened when a unit is asked for, and hold no descriptor. For one thread at a time.
 */
#pragma once

#include "base/reporter.h"
#include "base/vec.h"
#include "symbols/dwarf_joined.h"
#include "symbols/found_file.h"

struct split_file {
	struct found_file *found;
	char *archived_path; /* where a search under --symfs is sure to find it */
	bool is_used;
};

/* Set the first two, and leave the rest zero. */
struct split_files {
	struct binary *binary;
	const struct reporter *reporter; /* or NULL; hears once of units that are not found */
	VEC(struct split_file) packages, objects;
	bool sought_packages, has_warned;
	struct arena unpacked;
};

bool unit_is_skeleton(Dwarf_Die *unit);
/*
 * The top entry under which a unit's functions are. If it is a skeleton whose other half is found,
 * that opens `joined`, which is to be closed before the files and the binary's DWARF.
 */
Dwarf_Die *split_files_whole_unit(struct split_files *files, Dwarf_Die *unit,
				  struct joined_unit *joined);
/* Looks for every unit of the binary, so that `is_used` marks all that a reader may need. */
void split_files_find_all(struct split_files *files);
void split_files_free(struct split_files *files);
