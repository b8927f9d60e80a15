/*
 * Rules for the code of one file that no unwind table covers. A function's start comes from its
 * symbol, or else from the instructions nearby that call it or take its address. For one thread at
 * a time.
 */
#pragma once

#include "base/vec.h"
#include "symbols/binary.h"
#include "unwind/rule.h"

struct bare_code {
	struct binary *binary;
	const struct unwind_architecture *machine;
	struct bytes image;
	VEC(uint8_t *) starts; /* for each block that was asked about, a bit for each byte */
};

void bare_code_free(struct bare_code *code);
/* Makes a guess or a root of an empty draft. `symbol` covers the address, or is NULL. */
void bare_code_rule(struct bare_code *code, uint64_t address, const struct symbol *symbol,
		    struct rule_draft *draft);
