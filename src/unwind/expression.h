/* The DWARF expressions of call frame information. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/state.h"

/* False if the expression is malformed, runs too long, or needs what was not recorded. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct state *state,
			 uint64_t cfa, uint64_t *result);
