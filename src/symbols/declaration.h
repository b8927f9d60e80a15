/* What tells a function from others of its name, wherever it was inlined. */
#pragma once

#include "symbols/source_lines.h"

/* A binary has one for each function, so they compare by address. */
struct declaration {
	const char *signature; /* with C++'s parameters or Rust's type arguments, if known */
	const char *file;      /* the whole path; "" if unknown */
	uint32_t line;
	bool is_global; /* its signature alone identifies it */
};

enum {
	OUTERMOST_SITE = UINT16_MAX
};

/* Of the function of one of the address's source sites. NULL unless DWARF tells. */
const struct declaration *source_lines_declaration(struct source_lines *lines,
						   struct binary *binary, uint64_t address,
						   unsigned site);
