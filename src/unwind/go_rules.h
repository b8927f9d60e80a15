/*
 * Unwind rules for Go code, from the frame sizes in its table of functions. Go's .debug_frame is
 * made from the same sizes, but does not tell where they fail: where the runtime leaves a
 * goroutine's stack for the thread's own.
 */
#pragma once

#include "symbols/go_table.h"
#include "unwind/rule.h"

/* `linked` is an address of the link. False, with the rule untouched, if the table has no rule. */
bool go_rule(const struct go_table *table, const struct unwind_architecture *machine,
	     uint64_t linked, struct rule *rule);
