/* The store, as SQLite's virtual tables. */
#pragma once

#include "query/sql/plan.h"

struct virtual_tables {
	struct orders orders;
	struct sql_tables *tables;
	/* Planning a statement marks its tables and columns as wanted, rather than needing them. */
	bool is_rehearsal;
	VEC(struct plan) plans;
	struct arena arena;
};

/* `self` must outlive the connection. */
void virtual_tables_attach(struct virtual_tables *self, sqlite3 *database);
void virtual_tables_free(struct virtual_tables *self);

/* CREATE TABLE, as it is for both virtual and real ones. */
void out_create_table(struct outbuf *out, const struct sql_table *table);
