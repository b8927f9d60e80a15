/* Call frame information, as elfutils reads it, turned into rules. */
#pragma once

#include "unwind/rule.h"

/* Fills an empty draft, unless `cfi` is NULL or has nothing usable for the link-time address. */
bool cfi_rule(Dwarf_CFI *cfi, const struct unwind_architecture *machine, uint64_t address,
	      struct rule_draft *draft);
