#include "query/tables/table.h"

/* A recording may declare thousands of tracepoints, most of which never fire. */
enum {
	FIRST_CAPACITY = 8
};

static bool has_name(const void *table, const void *name)
{
	return !strcmp(((const struct sql_table *)table)->name, name);
}

struct sql_table *tables_add(struct sql_tables *tables, const char *name, const char *meaning)
{
	struct sql_table *table = arena_alloc(&tables->arena, sizeof(*table));

	*table = (struct sql_table){
		.name = arena_string(&tables->arena, name, strlen(name)),
		.meaning = arena_string(&tables->arena, meaning, strlen(meaning)),
		.index = tables->list.count,
		.owner = tables,
	};
	vec_push(&tables->list, table);
	hashset_add(&tables->by_name, hash_bytes(name, strlen(name)), table);
	return table;
}

struct sql_table *tables_find(const struct sql_tables *tables, const char *name)
{
	return hashset_find(&tables->by_name, hash_bytes(name, strlen(name)), has_name, name);
}

void tables_want_all(struct sql_tables *tables)
{
	vec_each(table, &tables->list) {
		(*table)->is_wanted = true;
		vec_each(column, &(*table)->columns)
			column->is_wanted = true;
	}
}

static void grow(struct sql_table *table, size_t capacity)
{
	vec_each(column, &table->columns) {
		if (!column->is_wanted)
			continue;
		column->values = xreallocarray(column->values, capacity, sizeof(uint64_t));
		column->is_null = xreallocarray(column->is_null, capacity, sizeof(bool));
		memset(column->is_null + table->capacity, 0, capacity - table->capacity);
	}
	table->capacity = capacity;
}

void tables_start(struct sql_tables *tables, struct destination *destination)
{
	tables->destination = destination;
	vec_each(table, &tables->list)
		grow(*table, FIRST_CAPACITY);
}

static void hand_on(struct sql_table *table)
{
	struct sql_tables *tables = table->owner;

	if (table->is_wanted && table->count && !tables->failure)
		tables->failure = tables->destination->take_chunk(tables->destination, table);
	vec_each(column, &table->columns) {
		if (column->null_count)
			memset(column->is_null, 0, table->count);
		column->null_count = 0;
	}
	table->count = 0;
}

void table_make_room(struct sql_table *table)
{
	if (table->capacity < CHUNK_ROWS)
		grow(table, table->capacity * 2);
	else
		hand_on(table);
}

struct error *tables_check(struct sql_tables *tables)
{
	struct error *failure = tables->failure;

	tables->failure = NULL;
	return failure;
}

struct error *tables_finish(struct sql_tables *tables)
{
	vec_each(table, &tables->list)
		hand_on(*table);
	return tables_check(tables);
}

void tables_free(struct sql_tables *tables)
{
	vec_each(table, &tables->list) {
		vec_each(column, &(*table)->columns) {
			free(column->values);
			free(column->is_null);
		}
		vec_free(&(*table)->columns);
	}
	vec_free(&tables->list);
	hashset_free(&tables->by_name);
	texts_free(&tables->texts);
	error_free(tables->failure);
	arena_free(&tables->arena);
}

struct key_range key_range_of(enum column_type type, const uint64_t *values, size_t count)
{
	struct key_range range = EMPTY_KEY_RANGE;

	if (count && are_all_equal(values, count))
		count = 1;
	for (size_t i = 0; i < count; i++) {
		uint64_t key = key_of_value(type, values[i]);

		range.least = MIN(range.least, key);
		range.greatest = MAX(range.greatest, key);
	}
	return range;
}
