/*
 * Names a lock in a process's memory: by the variable that holds it, as `cache_lock` or
 * `pool+0x28`, or else by its address. A name is never that of another variable.
 */
#pragma once

#include "analysis/schedule/wait_reason.h"
#include "model/session.h"
#include "symbols/data_symbols.h"

/* Found while the process's maps are at hand, and named once the lock's kind is known. */
struct lock_place {
	uint64_t address;
	int32_t pid; /* 0 if processes may share it */
	struct variable_place variable;
};

/* All zeros but for the first is an empty one. For one thread at a time. */
struct lock_names {
	struct strpool *strings;
	struct data_symbols symbols;
	struct hashset names;
	struct arena arena;
};

/* In the sample's process. `is_private`: no other process uses it. */
struct lock_place lock_place_of(struct lock_names *names, const struct sample *sample,
				uint64_t address, bool is_private);
/* Interned. A lock that has several futex words has one name. */
const char *lock_name(struct lock_names *names, struct lock_place place, enum futex_kind kind);
void lock_names_free(struct lock_names *names);
