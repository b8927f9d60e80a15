/*
 * Unwind rules of JIT code. An address holds other code at other times, so rules are kept by
 * function. One whose jitdump has no tables for it is unwound by its frame pointer.
 */
#pragma once

#include "base/arena.h"
#include "symbols/per_binary.h"
#include "unwind/rule.h"

/* One thread's. All zeros is an empty one. */
struct jit_rule_cache {
	struct hashset seen;
	struct arena arena;
};

/* `shared` has the tables that any thread has read; free it with jit_tables_free(). */
const struct rule *jit_rule(struct per_binary *shared, struct jit_rule_cache *cache,
			    struct binary *binary, uint64_t address, uint64_t time);
void jit_rule_cache_free(struct jit_rule_cache *cache);
void jit_tables_free(struct per_binary *shared);
