/* The rows of one of kmem's tables, and their order. */
#pragma once

#include "analysis/allocations/allocations.h"

/* Slab objects have a row for each `identity`; pages are parted by the rest as well. */
struct row_key {
	uint64_t identity; /* a site's index, or a pointer */
	uint64_t gfp_flags;
	uint8_t order, migrate_type;
};

struct kmem_row {
	struct row_key key;
	struct allocation_site *site; /* of its latest allocation, as are the next two */
	uint64_t time, pointer;
	uint64_t hits, bytes, requested, cross_cpu_frees;
};

/* All zeros is an empty table. */
struct kmem_rows {
	VEC(struct kmem_row *) all;
	struct hashset by_key;
	struct arena arena;
};

typedef VEC(const struct row_order *) row_orders;

static inline bool row_has_key(const void *item, const void *wanted)
{
	const struct row_key *a = &((const struct kmem_row *)item)->key, *b = wanted;

	return a->identity == b->identity && a->gfp_flags == b->gfp_flags && a->order == b->order &&
	       a->migrate_type == b->migrate_type;
}

struct kmem_row *rows_add(struct kmem_rows *rows, uint64_t hash, const struct row_key *key);

static inline struct kmem_row *rows_get(struct kmem_rows *rows, const struct row_key *key)
{
	uint64_t hash =
		hash_mix(hash_mix(0, key->identity),
			 key->gfp_flags << 16 | (unsigned)key->order << 8 | key->migrate_type);

	return hashset_find(&rows->by_key, hash, row_has_key, key) ?: rows_add(rows, hash, key);
}

void rows_free(struct kmem_rows *rows);

/* The order that a --sort key names, if the allocator's rows have it; or NULL. */
const struct row_order *row_order_find(const char *name, enum allocator allocator);
/* "bytes, hit, ..." */
void out_row_orders(struct outbuf *out, enum allocator allocator);
/* Largest first, by each order in turn, and then by bytes and hits. */
void rows_sort(struct kmem_rows *rows, const row_orders *orders);

/* The percentage of the allocated bytes that were not asked for. */
double fragmentation(uint64_t requested, uint64_t allocated);
