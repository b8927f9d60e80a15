/* Stored rows in SQLite's order of some columns, for GROUP BY, ORDER BY and joins. */
#pragma once

#include "query/sql/store.h"

enum {
	MOST_TERMS = 8
};

struct ordering {
	struct term {
		uint16_t column;
		uint16_t is_descending;
	} terms[MOST_TERMS]; /* zero past `count` */
	uint32_t count;
};

/* What is worked out about a full store, each part when it is first needed. */
struct orders {
	const struct store *store;
	uint32_t *text_ranks; /* by id */
	VEC(struct sorted_rows *) indexes;
	struct intmap varieties;
};

void orders_free(struct orders *orders);

/* The key by which a text is ordered. */
uint64_t orders_text_key(struct orders *orders, const struct text *text);
/* Stably. Nulls are the least. */
void orders_sort(struct orders *orders, const struct stored_table *table,
		 const struct ordering *ordering, uint32_t *rows, size_t count);
/* All the table's rows, sorted. They last as long as `orders`. */
const uint32_t *orders_index(struct orders *orders, const struct stored_table *table,
			     const struct ordering *ordering);
/* In an ascending index, how many rows come before `keys`, or with `past` do not come after. */
size_t orders_search(struct orders *orders, const struct stored_table *table,
		     const struct ordering *ordering, const uint32_t *index, const uint64_t *keys,
		     size_t key_count, bool past);
/* About how many distinct values a column has; at least 1. */
double orders_variety(struct orders *orders, const struct stored_table *table, size_t column);
