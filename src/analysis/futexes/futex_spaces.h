/*
 * Which addresses are one futex. A private one belongs to a process until its exec. A shared one is
 * a place in a shared mapping, at whatever address. Where mappings of data were not recorded, an
 * address outside every variable is taken to be shared with the processes that fork relates.
 */
#pragma once

#include "analysis/causes/lock_names.h"

struct futex_key {
	uint64_t space, offset;
};

static inline bool futex_keys_equal(struct futex_key a, struct futex_key b)
{
	return a.space == b.space && a.offset == b.offset;
}

static inline uint64_t futex_key_hash(struct futex_key key)
{
	return hash_mix(hash_mix(0, key.space), key.offset);
}

/* All zeros is an empty one. */
struct futex_spaces {
	VEC(struct futex_process) processes; /* by process_index */
	struct intmap threads;		     /* by tid */
	uint64_t count;
};

/* Takes every FORK, COMM and MMAP, and passes over others. */
void futex_spaces_follow(struct futex_spaces *spaces, const struct sample *side);
/* In the sample's process. `*is_private` is what the call says, and becomes what is known. */
struct futex_key futex_key_of(struct futex_spaces *spaces, struct lock_names *names,
			      const struct sample *sample, uint64_t address, bool *is_private);
bool futex_spaces_have_glibc(struct futex_spaces *spaces, const struct thread *thread);
bool futex_spaces_are_siblings(const struct futex_spaces *spaces, const struct thread *thread,
			       int32_t tid);
void futex_spaces_free(struct futex_spaces *spaces);
