#include "query/sql/virtual.h"

#include "query/sql/unsigned.h"
#include "query/tables/schema.h"

/* In colUsed, this bit stands for all the later columns too. */
enum {
	LAST_COLUMN_BIT = 63
};

struct table_source {
	struct virtual_tables *all;
	struct sql_table *table;
	const struct stored_table *stored;
};

struct virtual_table {
	sqlite3_vtab base;
	struct table_source source;
};

struct virtual_cursor {
	sqlite3_vtab_cursor base;
	struct table_source source;
	struct selection selection;
	size_t position;
};

void out_create_table(struct outbuf *out, const struct sql_table *table)
{
	out_printf(out, "CREATE TABLE \"%s\" (", table->name);
	vec_each(column, &table->columns)
		out_printf(out, "%s\"%s\" %s", column == table->columns.items ? "" : ", ",
			   column->name, type_name(column->type));
	out_char(out, ')');
}

static int connect_table(sqlite3 *database, void *context, int count, const char *const *words,
			 sqlite3_vtab **connected, char **message)
{
	const struct virtual_table table = { .source = *(struct table_source *)context };
	scoped(outbuf_free) struct outbuf statement = { 0 };

	out_create_table(&statement, table.source.table);

	int status = sqlite3_declare_vtab(database, outbuf_string(&statement));

	if (status == SQLITE_OK)
		*connected = xmemdup(&table, sizeof(table));
	return status;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	const struct table_source *source = &container_of(base, struct virtual_table, base)->source;
	struct virtual_tables *all = source->all;
	struct sql_table *table = source->table;

	table->is_wanted |= all->is_rehearsal;
	for (size_t i = 0; i < table->columns.count; i++) {
		struct sql_column *column = &table->columns.items[i];

		if (!(info->colUsed >> MIN(i, LAST_COLUMN_BIT) & 1))
			continue;
		column->is_wanted |= all->is_rehearsal;
		if (!column->is_wanted)
			goto unread;
	}
	if (!table->is_wanted)
		goto unread;
	info->idxNum = (int)all->plans.count;
	vec_push(&all->plans, plan_choose(&all->orders, source->stored, info));
	return SQLITE_OK;
unread:
	base->zErrMsg =
		sqlite3_mprintf("%s was not read, as its use was not foreseen", table->name);
	return SQLITE_ERROR;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	const struct virtual_cursor cursor = {
		.source = container_of(base, struct virtual_table, base)->source
	};

	*opened = xmemdup(&cursor, sizeof(cursor));
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	free(container_of(base, struct virtual_cursor, base)->selection.owned);
	free(base);
	return SQLITE_OK;
}

static int start_cursor(sqlite3_vtab_cursor *base, int plan, const char *unused, int count,
			sqlite3_value **arguments)
{
	struct virtual_cursor *cursor = container_of(base, struct virtual_cursor, base);
	struct virtual_tables *all = cursor->source.all;

	free(cursor->selection.owned);
	cursor->selection = plan_select(&all->plans.items[plan], &all->orders,
					cursor->source.stored, arguments);
	cursor->position = 0;
	return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
	container_of(base, struct virtual_cursor, base)->position++;
	return SQLITE_OK;
}

static int has_ended(sqlite3_vtab_cursor *base)
{
	const struct virtual_cursor *cursor = container_of(base, struct virtual_cursor, base);

	return cursor->position >= cursor->selection.count;
}

static uint32_t row_of(const struct virtual_cursor *cursor)
{
	const uint32_t *rows = cursor->selection.rows;

	return rows ? rows[cursor->position] : (uint32_t)cursor->position;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
	const struct virtual_cursor *cursor = container_of(base, struct virtual_cursor, base);
	const struct sql_table *table = cursor->source.table;
	const struct stored_column *column = &cursor->source.stored->columns[index];
	enum column_type type = table->columns.items[index].type;
	uint32_t row = row_of(cursor);

	if (stored_is_null(column, row))
		return SQLITE_OK;

	uint64_t value = value_of_key(type, stored_key(column, row));

	if (type == TYPE_INTEGER) {
		sqlite3_result_int64(context, (int64_t)value);
	} else if (type == TYPE_TEXT) {
		const struct text *text = table->owner->texts.by_id.items[value];

		/* Told of no length, SQLite knows of the NUL, and need not copy to add one. */
		sqlite3_result_text(context, text->data, -1, SQLITE_STATIC);
	} else if (type == TYPE_REAL) {
		sqlite3_result_double(context, real_of_word(value));
	} else {
		result_unsigned(context, value);
	}
	return SQLITE_OK;
}

static int get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = (sqlite3_int64)row_of(container_of(base, struct virtual_cursor, base)) + 1;
	return SQLITE_OK;
}

/* With no xCreate, the module's name is a table that needs no declaring. */
static const sqlite3_module module = {
	.xConnect = connect_table,
	.xBestIndex = choose_plan,
	.xDisconnect = disconnect_table,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start_cursor,
	.xNext = advance,
	.xEof = has_ended,
	.xColumn = get_column,
	.xRowid = get_rowid,
};

void virtual_tables_attach(struct virtual_tables *self, sqlite3 *database)
{
	vec_each(each, &self->tables->list) {
		const struct table_source source = { self, *each,
						     &self->orders.store->stored[(*each)->index] };
		void *context = arena_copy(&self->arena, &source, sizeof(source));

		if (sqlite3_create_module(database, (*each)->name, &module, context) ||
		    ((*each)->short_name &&
		     sqlite3_create_module(database, (*each)->short_name, &module, context)))
			out_of_memory();
	}
}

void virtual_tables_free(struct virtual_tables *self)
{
	orders_free(&self->orders);
	vec_free(&self->plans);
	arena_free(&self->arena);
}
