/* The two levels of cache in front of the binaries' rules: one shared, and one for each thread. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "unwind/jit_rules.h"
#include "unwind/rule.h"
#include "unwind/unwind.h"

struct unwinder {
	struct unwind_rules *shared;
	VEC(struct intmap) seen; /* by the binary's index, then by address */
	struct jit_rule_cache jit;
};

const struct rule *unwinder_fetch_rule(struct unwinder *unwinder, struct binary *binary,
				       uint64_t address, uint64_t time);

static inline const struct rule *unwinder_rule(struct unwinder *unwinder, struct binary *binary,
					       uint64_t address, uint64_t time)
{
	const struct rule *rule = NULL;

	if (likely(binary->index < unwinder->seen.count))
		rule = intmap_get(&unwinder->seen.items[binary->index], address);
	return likely(rule) ? rule : unwinder_fetch_rule(unwinder, binary, address, time);
}
