#include "query/sql/advice.h"

#include <ctype.h>

#include "base/spelling.h"
#include "base/text.h"

enum {
	SHORTEST_PART = 3
};

#define OWN_TABLES "(SELECT name FROM pragma_table_list WHERE name NOT LIKE 'sqlite%')"

struct name_search {
	const char *wrong;
	char *best;
	const char *table; /* that `best` is a column of, if it is one of the schema's */
	size_t distance;
};

/* A part of a name, as "dur" is of "duration", is nearer than its missing letters say. */
static void consider(struct name_search *search, const char *name, const char *table)
{
	size_t distance = 2 * edit_distance(search->wrong, name);

	if (strlen(search->wrong) >= SHORTEST_PART && strcasestr(name, search->wrong))
		distance = MIN(distance, 3);
	if (search->best && distance >= search->distance)
		return;
	free(search->best);
	*search = (struct name_search){ search->wrong, xstrdup(name), table, distance };
}

static void consider_answers(struct name_search *search, sqlite3 *database, const char *query)
{
	sqlite3_stmt *statement = NULL;

	if (sqlite3_prepare_v2(database, query, -1, &statement, NULL) == SQLITE_OK)
		while (sqlite3_step(statement) == SQLITE_ROW)
			consider(search, (const char *)sqlite3_column_text(statement, 0) ?: "",
				 NULL);
	sqlite3_finalize(statement);
}

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static bool mentions(const char *statement, const char *name)
{
	for (const char *at = statement; name && (at = strcasestr(at, name)); at++)
		if ((at == statement || !is_in_word(at[-1])) && !is_in_word(at[strlen(name)]))
			return true;
	return false;
}

/* A NULL statement stands for one that names every table. */
static void consider_columns(struct name_search *search, const struct sql_tables *tables,
			     const char *statement)
{
	vec_each(table, &tables->list)
		if (!statement || mentions(statement, (*table)->name) ||
		    mentions(statement, (*table)->short_name))
			vec_each(column, &(*table)->columns)
				consider(search, column->name, (*table)->name);
}

static void find_nearest(struct name_search *search, const char *kind, sqlite3 *database,
			 const struct sql_tables *tables, const char *statement)
{
	if (starts_with(kind, "function")) {
		consider_answers(search, database, "SELECT name FROM pragma_function_list");
	} else if (starts_with(kind, "table")) {
		vec_each(table, &tables->list) {
			if ((*table)->short_name)
				consider(search, (*table)->short_name, NULL);
			consider(search, (*table)->name, NULL);
		}
		consider_answers(search, database, "SELECT name FROM " OWN_TABLES);
	} else {
		consider_columns(search, tables, statement);
		consider_answers(search, database,
				 "SELECT c.name FROM " OWN_TABLES
				 " t, pragma_table_info(t.name) c");
		if (!search->best)
			consider_columns(search, tables, NULL);
	}
}

struct error *advice_for(sqlite3 *database, const struct sql_tables *tables, const char *statement)
{
	static const char unknown[] = "no such ";
	autofree char *message = xstrdup(sqlite3_errmsg(database));
	const char *name = strstr(message, ": ");

	if (!starts_with(message, unknown) || !name)
		return error_new("%s", message);
	name += strlen(": ");

	const char *kind = message + strlen(unknown), *dot = strrchr(name, '.');
	autofree char *wrong = xstrndup(dot ? dot + 1 : name, LONGEST_MISTYPED);
	autofree char *quoted = xasprintf("\"%s\"", name);
	struct name_search search = { wrong };

	if (strchr("tcf", *kind) && !starts_with(kind, "collation"))
		find_nearest(&search, kind, database, tables, statement);

	autofree char *best = search.best;

	if (best && !search.distance && search.table)
		return error_new("%s; %s is a column of %s", message, best, search.table);
	if (!best || !search.distance)
		return error_new("%s", message);
	return error_new("%s; the nearest is %s%s", message, best,
			 search.table && strstr(statement, quoted)
				 ? ", and text takes 'single quotes'"
				 : "");
}
