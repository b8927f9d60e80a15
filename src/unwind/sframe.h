/* SFrame, versions 1 to 3, turned into rules. The table may be damaged; each read is checked. */
#pragma once

#include "unwind/rule.h"

struct sframe_table {
	struct bytes bytes; /* empty if the file has none */
	uint64_t address;   /* where it was linked */
};

/* Fills an empty draft, or leaves it alone if the table has nothing for the link-time address. */
bool sframe_rule(struct sframe_table table, const struct unwind_architecture *machine,
		 uint64_t address, struct rule_draft *draft);
