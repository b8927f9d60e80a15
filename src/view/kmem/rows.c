#include "view/kmem/rows.h"

struct kmem_row *rows_add(struct kmem_rows *rows, uint64_t hash, const struct row_key *key)
{
	struct kmem_row *row = arena_alloc(&rows->arena, sizeof(*row));

	row->key = *key;
	hashset_add(&rows->by_key, hash, row);
	vec_push(&rows->all, row);
	return row;
}

void rows_free(struct kmem_rows *rows)
{
	vec_free(&rows->all);
	hashset_free(&rows->by_key);
	arena_free(&rows->arena);
}

double fragmentation(uint64_t requested, uint64_t allocated)
{
	return allocated ? 100.0 - 100.0 * (double)requested / (double)allocated : 0;
}

enum kmem_column {
	COLUMN_BYTES,
	COLUMN_HITS,
	COLUMN_SITE,
	COLUMN_POINTER,
	COLUMN_FRAGMENTATION,
	COLUMN_CROSS_CPU_FREES,
	COLUMN_ORDER,
	COLUMN_MIGRATE_TYPE,
	COLUMN_GFP_FLAGS,
};

static const struct row_order {
	const char *name;
	enum kmem_column column;
	bool suits[ALLOCATOR_COUNT];
} known_orders[] = {
	{ "bytes", COLUMN_BYTES, { true, true } },
	{ "hit", COLUMN_HITS, { true, true } },
	{ "callsite", COLUMN_SITE, { true, true } },
	{ "ptr", COLUMN_POINTER, { [ALLOCATOR_SLAB] = true } },
	{ "frag", COLUMN_FRAGMENTATION, { [ALLOCATOR_SLAB] = true } },
	{ "pingpong", COLUMN_CROSS_CPU_FREES, { [ALLOCATOR_SLAB] = true } },
	{ "page", COLUMN_POINTER, { [ALLOCATOR_PAGE] = true } },
	{ "order", COLUMN_ORDER, { [ALLOCATOR_PAGE] = true } },
	{ "migtype", COLUMN_MIGRATE_TYPE, { [ALLOCATOR_PAGE] = true } },
	{ "gfp", COLUMN_GFP_FLAGS, { [ALLOCATOR_PAGE] = true } },
};

const struct row_order *row_order_find(const char *name, enum allocator allocator)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_orders); i++)
		if (known_orders[i].suits[allocator] && !strcmp(known_orders[i].name, name))
			return &known_orders[i];
	return NULL;
}

void out_row_orders(struct outbuf *out, enum allocator allocator)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_orders); i++)
		if (known_orders[i].suits[allocator])
			out_printf(out, "%s%s", i ? ", " : "", known_orders[i].name);
}

static int compare_column(enum kmem_column column, const struct kmem_row *a,
			  const struct kmem_row *b)
{
	switch (column) {
	case COLUMN_BYTES:
		return ORDER(a->bytes, b->bytes);
	case COLUMN_HITS:
		return ORDER(a->hits, b->hits);
	case COLUMN_SITE:
		return ORDER(a->site->address, b->site->address);
	case COLUMN_POINTER:
		return ORDER(a->pointer, b->pointer);
	case COLUMN_FRAGMENTATION:
		return ORDER(fragmentation(a->requested, a->bytes),
			     fragmentation(b->requested, b->bytes));
	case COLUMN_CROSS_CPU_FREES:
		return ORDER(a->cross_cpu_frees, b->cross_cpu_frees);
	case COLUMN_ORDER:
		return ORDER(a->key.order, b->key.order);
	case COLUMN_MIGRATE_TYPE:
		return ORDER(a->key.migrate_type, b->key.migrate_type);
	default:
		return ORDER(a->key.gfp_flags, b->key.gfp_flags);
	}
}

static int compare_keys(const struct row_key *a, const struct row_key *b)
{
	return ORDER(a->identity, b->identity) ?: ORDER(a->order, b->order) ?: ORDER(a->migrate_type, b->migrate_type) ?: ORDER(a->gfp_flags, b->gfp_flags);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct kmem_row *a = *(struct kmem_row *const *)left;
	const struct kmem_row *b = *(struct kmem_row *const *)right;
	const row_orders *orders = context;

	vec_each(order, orders) {
		int result = compare_column((*order)->column, b, a);

		if (result)
			return result;
	}
	return ORDER(b->bytes, a->bytes) ?: ORDER(b->hits, a->hits) ?: compare_keys(&a->key, &b->key);
}

void rows_sort(struct kmem_rows *rows, const row_orders *orders)
{
	vec_sort_with(&rows->all, compare_rows, (void *)orders);
}
