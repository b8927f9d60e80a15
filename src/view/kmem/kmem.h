/* `dwell kmem stat`: tables and summaries of the kernel's allocations. */
#pragma once

#include "base/sink.h"
#include "view/kmem/rows.h"

enum kmem_table {
	BY_CALLER,
	BY_ADDRESS,
	KMEM_TABLE_COUNT,
};

/* One --sort. Each mask has a bit for each of those that it applies to. */
struct kmem_sort {
	const char *keys;
	unsigned allocators, tables;
};

struct kmem_options {
	bool allocators[ALLOCATOR_COUNT]; /* with none, those that were recorded */
	bool tables[KMEM_TABLE_COUNT];
	size_t most_lines[KMEM_TABLE_COUNT];
	VEC(struct kmem_sort) sorts;
	bool only_live, raw_addresses;
};

/* Reads the whole session. */
struct error *kmem_stat(struct session *session, const struct kmem_options *options,
			const struct sink *output);
