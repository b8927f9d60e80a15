#include "query/sql/plan.h"

#include <math.h>
#include <strings.h>

#include "query/sql/unsigned.h"

/* Guesses of how much a bound thins the rows out. */
enum {
	ONE_BOUND = 3,
	TWO_BOUNDS = 1000
};

struct query_planner {
	const struct stored_table *table;
	sqlite3_index_info *info;
	struct plan plan;
	int argument_count;
	bool has_list;	 /* an IN; a second would be tried with each value of the first */
	bool is_varying; /* the lookup is repeated with other values */
};

static enum column_type type_at(const struct stored_table *table, size_t column)
{
	return table->table->columns.items[column].type;
}

static bool is_looked_up(const struct plan *plan, int column)
{
	for (size_t i = 0; i < plan->lookup.count; i++)
		if (plan->lookup.terms[i].column == column)
			return true;
	return false;
}

static bool can_use(const struct query_planner *planner, int index)
{
	const struct sqlite3_index_constraint *constraint = &planner->info->aConstraint[index];

	return constraint->usable && constraint->iColumn >= 0 &&
	       planner->plan.lookup.count < MOST_TERMS &&
	       type_at(planner->table, constraint->iColumn) != TYPE_REAL &&
	       !is_looked_up(&planner->plan, constraint->iColumn) &&
	       !strcasecmp(sqlite3_vtab_collation(planner->info, index), "BINARY");
}

static void use(struct query_planner *planner, int index)
{
	sqlite3_value *constant;

	planner->info->aConstraintUsage[index].argvIndex = ++planner->argument_count;
	planner->is_varying |= sqlite3_vtab_rhs_value(planner->info, index, &constant) != SQLITE_OK;
}

static void add_term(struct ordering *ordering, int column, bool is_descending)
{
	ordering->terms[ordering->count++] = (struct term){ (uint16_t)column, is_descending };
}

static void choose_equalities(struct query_planner *planner)
{
	sqlite3_index_info *info = planner->info;

	for (int i = 0; i < info->nConstraint; i++) {
		if (info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ || !can_use(planner, i))
			continue;

		bool is_list = sqlite3_vtab_in(info, i, -1);

		/* Handed an IN, SQLite forgets that '01' equals a 1 from a column of numbers. */
		if (is_list && (planner->has_list ||
				type_at(planner->table, info->aConstraint[i].iColumn) == TYPE_TEXT))
			continue;
		planner->has_list |= is_list;
		use(planner, i);
		add_term(&planner->plan.lookup, info->aConstraint[i].iColumn, false);
	}
	planner->plan.equal_count = planner->plan.lookup.count;
}

/* The index of a constraint that bounds a column of numbers, or -1. */
static int find_bound(const struct query_planner *planner, int column, bool is_upper)
{
	for (int i = 0; i < planner->info->nConstraint; i++) {
		int op = planner->info->aConstraint[i].op;
		bool is_bound = is_upper ? op == SQLITE_INDEX_CONSTRAINT_LT ||
						   op == SQLITE_INDEX_CONSTRAINT_LE
					 : op == SQLITE_INDEX_CONSTRAINT_GT ||
						   op == SQLITE_INDEX_CONSTRAINT_GE;

		if (is_bound && planner->info->aConstraint[i].iColumn == column &&
		    can_use(planner, i) && type_at(planner->table, column) != TYPE_TEXT)
			return i;
	}
	return -1;
}

static void choose_range(struct query_planner *planner)
{
	int column = -1, lower = -1, upper = -1;

	for (int i = 0; i < planner->info->nConstraint; i++) {
		int candidate = planner->info->aConstraint[i].iColumn;
		int low = find_bound(planner, candidate, false);
		int high = find_bound(planner, candidate, true);

		if ((low >= 0) + (high >= 0) > (lower >= 0) + (upper >= 0)) {
			column = candidate;
			lower = low;
			upper = high;
		}
	}
	planner->plan.has_lower = lower >= 0;
	planner->plan.has_upper = upper >= 0;
	if (lower >= 0)
		use(planner, lower);
	if (upper >= 0)
		use(planner, upper);
	if (column >= 0)
		add_term(&planner->plan.lookup, column, false);
}

/* SQLite's own sorter takes ten times as long, and most queries group. */
static void choose_order(struct query_planner *planner)
{
	sqlite3_index_info *info = planner->info;

	if (planner->is_varying || info->nOrderBy > MOST_TERMS)
		return;
	for (int i = 0; i < info->nOrderBy; i++)
		if (info->aOrderBy[i].iColumn < 0)
			return;
	for (int i = 0; i < info->nOrderBy; i++)
		add_term(&planner->plan.order, info->aOrderBy[i].iColumn, info->aOrderBy[i].desc);
	info->orderByConsumed = info->nOrderBy > 0;
}

struct plan plan_choose(struct orders *orders, const struct stored_table *table,
			sqlite3_index_info *info)
{
	struct query_planner planner = { table, info };
	const struct plan *plan = &planner.plan;
	double rows = table->row_count + 1.0;

	choose_equalities(&planner);
	choose_range(&planner);
	choose_order(&planner);
	for (size_t i = 0; table->row_count && i < plan->equal_count; i++)
		rows /= orders_variety(orders, table, plan->lookup.terms[i].column);
	if (plan->has_lower || plan->has_upper)
		rows /= plan->has_lower && plan->has_upper ? TWO_BOUNDS : ONE_BOUND;
	info->estimatedRows = (int64_t)ceil(rows);
	info->estimatedCost = rows + 1;
	return *plan;
}

static uint64_t key_of_integer(enum column_type type, int64_t value)
{
	return key_of_value(type, type == TYPE_INTEGER || value > 0 ? (uint64_t)value : 0);
}

/* The keys of a column of numbers between which a value lies, in SQLite's order. */
static struct key_range keys_around(enum column_type type, sqlite3_value *value)
{
	int kind = sqlite3_value_type(value);
	uint64_t key = key_of_integer(type, INT64_MAX);

	if (kind == SQLITE_INTEGER) {
		key = key_of_integer(type, sqlite3_value_int64(value));
		return (struct key_range){ key, key };
	}
	if (kind == SQLITE_FLOAT) {
		/* The conversion saturates, and otherwise rounds towards zero. */
		int64_t whole = sqlite3_value_int64(value);
		double real = sqlite3_value_double(value);

		return (struct key_range){
			key_of_integer(type, whole - (real < (double)whole && whole > INT64_MIN)),
			key_of_integer(type, whole + (real > (double)whole && whole < INT64_MAX))
		};
	}
	return (struct key_range){ key, UINT64_MAX };
}

static struct key_range keys_around_text(enum column_type type, sqlite3_value *value)
{
	const char *text = (const char *)sqlite3_value_text(value);
	size_t length = (size_t)sqlite3_value_bytes(value);
	char usual[2 + NUMBER_ROOM];
	uint64_t key;

	if (type_is_unsigned(type) && parse_address(text, length, &key) && key & TOP_BIT &&
	    !memcmp(text, usual, (size_t)(put_address(usual, key) - usual)))
		return (struct key_range){ key, key };

	/* A column of numbers turns text that spells a number into one. */
	sqlite3_value *copy = sqlite3_value_dup(value);

	if (!copy)
		out_of_memory();
	sqlite3_value_numeric_type(copy);

	struct key_range range = keys_around(type, copy);

	sqlite3_value_free(copy);
	return range;
}

static struct key_range keys_of(enum column_type type, sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_TEXT ? keys_around_text(type, value)
							: keys_around(type, value);
}

static uint64_t key_of_text(struct orders *orders, sqlite3_value *value)
{
	const char *data = (const char *)sqlite3_value_text(value);
	const struct text *text =
		texts_find(&orders->store->tables->texts, data, (size_t)sqlite3_value_bytes(value));

	return text ? orders_text_key(orders, text) : UINT64_MAX;
}

/* Returns how many of the equalities can be searched for. */
static size_t equal_keys(const struct plan *plan, struct orders *orders,
			 const struct stored_table *table, sqlite3_value **arguments,
			 uint64_t *keys)
{
	for (size_t i = 0; i < plan->equal_count; i++) {
		enum column_type type = type_at(table, plan->lookup.terms[i].column);

		if (type != TYPE_TEXT)
			keys[i] = keys_of(type, arguments[i]).least;
		else if (sqlite3_value_type(arguments[i]) == SQLITE_TEXT)
			keys[i] = key_of_text(orders, arguments[i]);
		else
			return i; /* Many texts may equal a number: '1', '01', '1.0'. */
	}
	return plan->equal_count;
}

static struct selection look_up(const struct plan *plan, struct orders *orders,
				const struct stored_table *table, sqlite3_value **arguments)
{
	for (size_t i = 0; i < plan->equal_count + plan->has_lower + plan->has_upper; i++)
		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			return (struct selection){ 0 };

	const struct ordering *lookup = &plan->lookup;
	const uint32_t *index = orders_index(orders, table, lookup);
	uint64_t keys[MOST_TERMS + 1];
	size_t equal = equal_keys(plan, orders, table, arguments, keys);
	bool has_lower = plan->has_lower && equal == plan->equal_count;
	bool has_upper = plan->has_upper && equal == plan->equal_count;
	enum column_type type = type_at(table, lookup->terms[lookup->count - 1].column);

	if (has_lower)
		keys[equal] = keys_of(type, arguments[equal]).least;

	size_t first = orders_search(orders, table, lookup, index, keys, equal + has_lower, false);

	if (has_upper)
		keys[equal] = keys_of(type, arguments[equal + has_lower]).greatest;

	size_t end = orders_search(orders, table, lookup, index, keys, equal + has_upper, true);

	return (struct selection){ index + first, MAX(first, end) - first };
}

struct selection plan_select(const struct plan *plan, struct orders *orders,
			     const struct stored_table *table, sqlite3_value **arguments)
{
	if (!table->row_count)
		return (struct selection){ 0 };
	if (!plan->lookup.count)
		return (struct selection){ plan->order.count
						   ? orders_index(orders, table, &plan->order)
						   : NULL,
					   table->row_count };

	struct selection found = look_up(plan, orders, table, arguments);

	if (plan->order.count && found.count) {
		found.rows = found.owned = xmemdup(found.rows, found.count * sizeof(uint32_t));
		orders_sort(orders, table, &plan->order, found.owned, found.count);
	}
	return found;
}
