/*
 * Places in a program's source, from its DWARF. A place is an address with the function or inlined
 * call whose variables are meant there. Addresses are link-time ones. Places live until the source
 * is closed.
 */
#pragma once

#include "analysis/sites/probed_file.h"
#include "symbols/dwarf_file.h"

struct probed_source {
	struct dwarf_file file, shared; /* `file.dwarf` is NULL if there is no DWARF */
	Dwarf_CFI *unwind_rules;	/* of .eh_frame, or NULL */
	enum arch arch;
};

struct source_place {
	uint64_t address;
	bool has_scope; /* or else DWARF does not cover the address, and the rest is unset */
	Dwarf_Die unit, scope, function; /* the last is the scope, or what it was inlined into */
};

typedef VEC(struct source_place) source_place_list;

void probed_source_open(struct probed_file *file, struct probed_source *source);
void probed_source_close(struct probed_source *source);
/* What to do about code with no debug information. Probes do not read units that are split off. */
const char *probed_source_cure(struct probed_source *source);

/* Its scope is the function, whatever is inlined there. */
struct source_place source_place_at(struct probed_source *source, uint64_t address);
/* Adds the start of each inlined call of the function. */
void source_places_inlined(struct probed_source *source, const char *function,
			   source_place_list *places);
/*
 * Adds the start of each copy of a line's code. Returns the next line that has code, or 0; or the
 * line itself if its code is in a split unit.
 */
unsigned source_places_of_line(struct probed_source *source, const char *file, unsigned line,
			       source_place_list *places);

/* The lines of one source file on which a probe can be put. */
struct probeable_lines {
	char *path;	       /* as the compiler knew it; NULL if there are none */
	VEC(unsigned) numbers; /* ascending */
};

/* Those of a file, or with `function` just that one's. It is an error if two files have the name.
 */
struct error *source_probeable_lines(struct probed_source *source, const char *file,
				     struct source_place *function, struct probeable_lines *found);
void probeable_lines_free(struct probeable_lines *lines);

/* Where a function is declared, or NULL. */
const char *source_file_of(Dwarf_Die *scope);
/* Whether `name` is the path, or its last components. The path may be NULL. */
bool source_path_matches(const char *path, const char *name);
bool source_place_is_entry(struct source_place *place);
bool source_place_is_optimised(struct source_place *place);
/* The first address past the function's prologue, or 0. */
uint64_t source_place_body(struct source_place *place);
