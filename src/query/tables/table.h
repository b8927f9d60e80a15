/* Tables, whose rows gather column by column and are handed on a chunk at a time. */
#pragma once

#include "base/error.h"
#include "query/tables/texts.h"

enum {
	CHUNK_ROWS = 8192
};

/* Every value is a 64-bit word: an integer, the bits of a double, or the id of a text. */
enum column_type {
	TYPE_INTEGER,
	TYPE_UNSIGNED,
	TYPE_ADDRESS, /* unsigned, and shown in hexadecimal */
	TYPE_REAL,
	TYPE_TEXT,
};

struct sql_column {
	const char *name;
	enum column_type type;
	const char *meaning;
	const char *field; /* the name that a tracepoint gives it, or NULL */
	bool is_signed;	   /* of a field */
	bool is_wanted;

	/* The chunk's rows. Both are NULL unless it is wanted. */
	uint64_t *values;
	bool *is_null;
	size_t null_count;
};

struct sql_table {
	const char *name, *meaning;
	const char *short_name; /* a tracepoint's, without its system, if that is free; or NULL */
	const struct weight *weight; /* whose spans its rows are; or NULL */
	VEC(struct sql_column) columns;
	size_t index;
	bool is_wanted;
	size_t count, capacity; /* of the chunk's rows */
	struct sql_tables *owner;
};

/* Usually the first member of a larger struct. */
struct destination {
	/* Every chunk of a table but its last has CHUNK_ROWS rows, and none is empty. */
	struct error *(*take_chunk)(struct destination *self, const struct sql_table *table);
};

/* The tables of some recordings. See schema.h for how they are declared. */
struct sql_tables {
	VEC(struct sql_table *) list;
	struct hashset by_name;
	struct texts texts;
	struct destination *destination;
	struct error *failure; /* of the destination, until tables_check() takes it */
	struct arena arena;
	bool is_export;
	const char *exported_weight; /* its --weight, or NULL */
	bool omits_source_lines;     /* their columns, which cost reading debug information */
	bool hides_arguments;	     /* of programs: they are null */
};

struct sql_table *tables_add(struct sql_tables *tables, const char *name, const char *meaning);
/* NULL if there is none. */
struct sql_table *tables_find(const struct sql_tables *tables, const char *name);
void tables_want_all(struct sql_tables *tables);
/* Once what is wanted has been marked, and before the first row. */
void tables_start(struct sql_tables *tables, struct destination *destination);
struct error *tables_check(struct sql_tables *tables);
/* Hands on the last chunks. */
struct error *tables_finish(struct sql_tables *tables);
void tables_free(struct sql_tables *tables);

/* A row is made by giving each column one value, and then calling row_end(). */

static inline bool row_wants(const struct sql_table *table, size_t column)
{
	return table->columns.items[column].values;
}

static inline void row_set(struct sql_table *table, size_t column, uint64_t value)
{
	uint64_t *values = table->columns.items[column].values;

	if (values)
		values[table->count] = value;
}

static inline void row_set_null(struct sql_table *table, size_t index)
{
	struct sql_column *column = &table->columns.items[index];

	if (column->values) {
		column->is_null[table->count] = true;
		column->null_count++;
	}
}

static inline void row_set_if(struct sql_table *table, size_t column, bool is_known, uint64_t value)
{
	if (is_known)
		row_set(table, column, value);
	else
		row_set_null(table, column);
}

/* Takes NULL. */
static inline void row_set_text(struct sql_table *table, size_t column, const struct text *text)
{
	row_set_if(table, column, text, text ? text->id : 0);
}

void table_make_room(struct sql_table *table);

static inline void row_end(struct sql_table *table)
{
	if (unlikely(++table->count == table->capacity))
		table_make_room(table);
}

#define TOP_BIT (UINT64_C(1) << 63)

static inline bool type_is_unsigned(enum column_type type)
{
	return type == TYPE_UNSIGNED || type == TYPE_ADDRESS;
}

static inline uint64_t word_of_real(double real)
{
	uint64_t word;

	memcpy(&word, &real, sizeof(word));
	return word;
}

static inline double real_of_word(uint64_t word)
{
	double real;

	memcpy(&real, &word, sizeof(real));
	return real;
}

/* The key of a number: keys, as unsigned words, are ordered as their numbers are. */
static inline uint64_t key_of_value(enum column_type type, uint64_t value)
{
	if (type == TYPE_REAL)
		return value & TOP_BIT ? ~value : value ^ TOP_BIT;
	return type == TYPE_INTEGER ? value ^ TOP_BIT : value;
}

static inline uint64_t value_of_key(enum column_type type, uint64_t key)
{
	if (type == TYPE_REAL)
		return key & TOP_BIT ? key ^ TOP_BIT : ~key;
	return key_of_value(type, key);
}

/* Of at least one. It is so in most columns of most chunks, and memcmp() is the quickest to see. */
static inline bool are_all_equal(const uint64_t *values, size_t count)
{
	return !memcmp(values, values + 1, (count - 1) * sizeof(*values));
}

/* The least and the greatest key among some values. Texts go by their ids here. */
struct key_range {
	uint64_t least, greatest;
};

#define EMPTY_KEY_RANGE ((struct key_range){ UINT64_MAX, 0 })

struct key_range key_range_of(enum column_type type, const uint64_t *values, size_t count);
