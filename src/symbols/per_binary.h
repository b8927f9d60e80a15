/*
 * Something kept for each binary, behind a lock of its own: elfutils serves one thread at a time
 * on a file, but different files can load side by side.
 */
#pragma once

#include <pthread.h>

#include "base/hash.h"
#include "symbols/binary.h"

struct per_binary {
	pthread_mutex_t lock;
	struct intmap slots; /* by the binary's index */
};

struct binary_slot {
	pthread_mutex_t lock;
	bool is_new; /* nobody has held it before */
	void *value;
};

void per_binary_init(struct per_binary *table);
/* Hands each value that is not NULL to `release`. */
void per_binary_free(struct per_binary *table, void (*release)(void *value));

/* The binary's slot, which is the caller's alone until it unlocks it. */
struct binary_slot *per_binary_lock(struct per_binary *table, const struct binary *binary);
void per_binary_unlock(struct binary_slot *slot);
