/*
 * Rules worked out from machine code, by following its paths with each register's value kept in
 * terms of the registers where the path began. Paths through fewer calls come first, since a call
 * may never return. The work is bounded. Such a rule can be wrong, so each step by it is checked.
 */
#pragma once

#include "unwind/rule.h"

struct code_to_follow {
	const struct unwind_architecture *machine; /* one that has `effect` */
	struct bytes image;
	/* Whether another function starts here, so that the call before does not return. */
	bool (*starts_function)(void *self, uint64_t address);
	void *self;
};

/*
 * Both add to a draft that has no sources yet, and leave it alone if they fail. `address` starts an
 * instruction, or is the last byte of a call.
 */

/* By what the code has done since `entry`. It makes a root of code that marks itself as one. */
bool rule_from_entry(const struct code_to_follow *code, uint64_t entry, uint64_t address,
		     struct rule_draft *draft);
/* By what the code has left to do before it returns, on a path of at most so many calls. */
bool rule_from_return(const struct code_to_follow *code, uint64_t address, unsigned most_calls,
		      struct rule_draft *draft);
