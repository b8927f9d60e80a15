#include "query/sql/arithmetic.h"

#include <math.h>

#include "query/sql/unsigned.h"

#define PURE (SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS)

/* All but those that pass a value on or take it as text, so a function new to SQLite is covered. */
#define MAY_TAKE_NUMBERS                                                                           \
	"SELECT DISTINCT name, max(narg, -1), flags FROM pragma_function_list "                    \
	"WHERE builtin AND type = 's' AND narg AND name NOT GLOB 'json*' AND name NOT IN ("        \
	"'->', '->>', 'coalesce', 'concat', 'concat_ws', 'glob', 'hex', 'if', 'ifnull', 'iif', "   \
	"'instr', 'length', 'like', 'likelihood', 'likely', 'load_extension', 'lower', 'ltrim', "  \
	"'max', 'min', 'nullif', 'octet_length', 'quote', 'replace', 'rtrim', 'substr', "          \
	"'substring', 'subtype', 'trim', 'typeof', 'unhex', 'unicode', 'unlikely', 'upper')"

enum operation {
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	REMAINDER,
	AND,
	OR,
	SHIFT_LEFT,
	SHIFT_RIGHT,
	INVERT,
	OPERATION_COUNT
};

const char *const operator_signs[] = { "+", "-", "*", "/", "%", "&", "|", "<<", ">>", "~" };

struct number {
	int type; /* SQLite's, but SQLITE_INTEGER for text such as '0xffffffff81000000' */
	__int128 whole;
	double real;
	sqlite3_value *other; /* any other text, or a blob */
};

/* A function or an operator of SQLite's own. */
struct original {
	sqlite3 *database;
	const char *name;
	sqlite3_stmt *statement; /* or NULL until it is used */
};

static bool is_address(sqlite3_value *value, uint64_t *address)
{
	if (sqlite3_value_type(value) != SQLITE_TEXT)
		return false;

	const char *text = (const char *)sqlite3_value_text(value);

	return parse_address(text, (size_t)sqlite3_value_bytes(value), address);
}

static struct number number_of(sqlite3_value *value)
{
	int type = sqlite3_value_type(value);
	uint64_t address;

	if (likely(type == SQLITE_INTEGER))
		return (struct number){ type, sqlite3_value_int64(value) };
	if (type == SQLITE_FLOAT)
		return (struct number){ type, .real = sqlite3_value_double(value) };
	if (is_address(value, &address))
		return (struct number){ SQLITE_INTEGER, address };
	return (struct number){ type, .other = value };
}

static bool is_in_range(__int128 whole)
{
	return whole >= INT64_MIN && whole <= UINT64_MAX;
}

static bool is_high(const struct number *number)
{
	return number->whole > INT64_MAX;
}

static void result_whole(sqlite3_context *context, __int128 whole)
{
	if (whole > INT64_MAX)
		result_address(context, (uint64_t)whole);
	else
		sqlite3_result_int64(context, (int64_t)whole);
}

static bool refuse(sqlite3_context *context, const char *what)
{
	autofree char *message =
		xasprintf("%s has no exact result for such a large value; subtract a base address "
			  "first, or use the u64_ functions",
			  what);

	sqlite3_result_error(context, message, -1);
	return false;
}

/* False if there is no result, or none that 128 bits hold. */
static bool operate_on_wholes(enum operation operation, __int128 a, __int128 b, __int128 *result)
{
	switch (operation) {
	case ADD:
		return !__builtin_add_overflow(a, b, result);
	case SUBTRACT:
		return !__builtin_sub_overflow(a, b, result);
	case MULTIPLY:
		return !__builtin_mul_overflow(a, b, result);
	case DIVIDE:
	case REMAINDER:
		*result = !b ? 0 : operation == DIVIDE ? a / b : a % b;
		return b;
	case SHIFT_LEFT:
	case SHIFT_RIGHT:
		/* A negative count shifts the other way. */
		if ((operation == SHIFT_LEFT) == (b < 0)) {
			*result = a >> MIN(b < 0 ? -b : b, 65);
			return true;
		}
		return !__builtin_mul_overflow(a, (__int128)1 << MIN(b < 0 ? -b : b, 65), result);
	case INVERT:
		*result = b > INT64_MAX ? b ^ UINT64_MAX : ~b;
		return true;
	default:
		*result = operation == AND ? a & b : a | b;
		return true;
	}
}

#define OPERATE_ON_REALS(operation, a, b)                                                          \
	((operation) == ADD	   ? (a) + (b)                                                     \
	 : (operation) == SUBTRACT ? (a) - (b)                                                     \
	 : (operation) == MULTIPLY ? (a) * (b)                                                     \
				   : (a) / (b))
#define AS_REAL(real_type, number)                                                                 \
	((number)->type == SQLITE_FLOAT ? (real_type)(number)->real : (real_type)(number)->whole)

/* A real from 2^63 up would lose an address's low bits, and sort before every address. */
static bool operate_on_reals(enum operation operation, struct number *a, const struct number *b)
{
	bool has_high = is_high(a) || is_high(b);
	double real = has_high
			      ? (double)OPERATE_ON_REALS(operation, AS_REAL(long double, a),
							 AS_REAL(long double, b))
			      : OPERATE_ON_REALS(operation, AS_REAL(double, a), AS_REAL(double, b));

	if (!isfinite(real) || (has_high && fabs(real) >= (double)TOP_BIT))
		return false;
	*a = (struct number){ SQLITE_FLOAT, .real = real };
	return true;
}

static void bind_number(sqlite3_stmt *statement, int parameter, const struct number *number)
{
	if (number->type == SQLITE_INTEGER)
		sqlite3_bind_int64(statement, parameter, (int64_t)number->whole);
	else if (number->type == SQLITE_FLOAT)
		sqlite3_bind_double(statement, parameter, number->real);
	else
		sqlite3_bind_value(statement, parameter, number->other);
}

static void prepare(struct original *original, const char *text)
{
	sqlite3_finalize(original->statement);
	sqlite3_prepare_v2(original->database, text, -1, &original->statement, NULL);
}

/* NULL if it failed, and then the result has been set. */
static sqlite3_value *run(sqlite3_context *context, struct original *original)
{
	if (original->statement && sqlite3_step(original->statement) == SQLITE_ROW)
		return sqlite3_column_value(original->statement, 0);
	sqlite3_result_error(context, sqlite3_errmsg(original->database), -1);
	return NULL;
}

/* Leaves the result in `a`. False if it failed. */
static bool operate(sqlite3_context *context, enum operation operation, struct number *a,
		    const struct number *b)
{
	bool are_wholes = a->type == SQLITE_INTEGER && b->type == SQLITE_INTEGER;
	__int128 whole;

	if (are_wholes && operate_on_wholes(operation, a->whole, b->whole, &whole) &&
	    is_in_range(whole)) {
		a->whole = whole;
		return true;
	}
	if (a->type == SQLITE_NULL || b->type == SQLITE_NULL ||
	    ((operation == DIVIDE || operation == REMAINDER) && !b->other && !b->whole &&
	     b->real == 0)) {
		*a = (struct number){ SQLITE_NULL };
		return true;
	}
	if (!are_wholes && !a->other && !b->other && operation <= DIVIDE &&
	    operate_on_reals(operation, a, b))
		return true;

	bool is_shift = operation == SHIFT_LEFT || operation == SHIFT_RIGHT;
	struct original *original = (struct original *)sqlite3_user_data(context) + operation;

	if (is_high(a) || is_high(b) || (are_wholes && is_shift))
		return refuse(context, original->name);
	if (!original->statement) {
		autofree char *text = xasprintf("SELECT %s %s ?2", operation == INVERT ? "" : "?1",
						original->name);

		prepare(original, text);
	}
	sqlite3_reset(original->statement);
	bind_number(original->statement, 1, a);
	bind_number(original->statement, 2, b);

	sqlite3_value *result = run(context, original);

	if (result)
		*a = number_of(result);
	return result;
}

static void calculate(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct number result = count ? number_of(arguments[0]) : (struct number){ SQLITE_NULL };

	for (int i = 1; i + 1 < count; i += 2) {
		unsigned operation = (unsigned)sqlite3_value_int(arguments[i]) % OPERATION_COUNT;
		struct number right = number_of(arguments[i + 1]);

		if (!operate(context, operation, &result, &right))
			return;
	}
	if (result.type == SQLITE_INTEGER)
		result_whole(context, result.whole);
	else if (result.type == SQLITE_FLOAT)
		sqlite3_result_double(context, result.real);
}

static void truth(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t address;

	if (is_address(arguments[0], &address))
		sqlite3_result_int(context, address != 0);
	else
		sqlite3_result_value(context, arguments[0]);
}

static void signed_only(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t address;

	if (is_address(arguments[0], &address))
		refuse(context, "a cast to a number, or a window's RANGE,");
	else
		sqlite3_result_value(context, arguments[0]);
}

/* The letter of the conversion that takes printf's argument of that index; 0 if none does. */
static char conversion_of(const char *format, int index)
{
	while ((format = strchr(format, '%'))) {
		for (format++; *format && strchr("-+ #!,.*l0123456789", *format); format++)
			if (*format == '*' && !--index)
				return '*';
		if (!*format || (*format != '%' && *format != 'n' && !--index))
			return *format;
		format++;
	}
	return 0;
}

static void call_original(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct original *original = sqlite3_user_data(context);
	bool formats = !strcmp(original->name, "printf") || !strcmp(original->name, "format");
	uint64_t address;

	if (!original->statement || sqlite3_bind_parameter_count(original->statement) != count) {
		scoped(outbuf_free) struct outbuf text = { 0 };

		out_printf(&text, "SELECT \"%s\"(", original->name);
		for (int i = 0; i < count; i++)
			out_text(&text, i ? ", ?" : "?");
		out_char(&text, ')');
		prepare(original, outbuf_string(&text));
	}
	sqlite3_reset(original->statement);
	for (int i = 0; original->statement && i < count; i++) {
		bool is_plain = !is_address(arguments[i], &address);
		char use = 'd';

		if (!is_plain && formats)
			use = (char)(i ? conversion_of((char *)sqlite3_value_text(*arguments) ?: "",
						       i)
				       : 0);
		if (is_plain || !use || strchr("szqQwc", use)) {
			sqlite3_bind_value(original->statement, i + 1, arguments[i]);
		} else if (strchr("xXuop", use) || address < TOP_BIT) {
			sqlite3_bind_int64(original->statement, i + 1, (int64_t)address);
		} else {
			refuse(context, original->name);
			return;
		}
	}

	sqlite3_value *result = run(context, original);

	if (result)
		sqlite3_result_value(context, result);
}

/* SQLite aligns an aggregate's memory to 8 bytes only. */
struct __attribute__((packed, aligned(8))) sum {
	__int128 wholes;
	long double reals;
	int64_t count, real_count, high_count;
};

ALWAYS_INLINE void change_sum(sqlite3_context *context, sqlite3_value *value, int sign)
{
	struct sum *sum = sqlite3_aggregate_context(context, sizeof(*sum));
	struct number number = number_of(value);

	if (!sum)
		out_of_memory();
	if (number.type == SQLITE_NULL)
		return;
	if (number.other && sqlite3_value_numeric_type(value) == SQLITE_INTEGER)
		number = number_of(value);
	sum->count += sign;
	if (number.type == SQLITE_INTEGER) {
		sum->wholes += sign * number.whole;
		sum->high_count += is_high(&number) ? sign : 0;
	} else {
		sum->reals += sign * sqlite3_value_double(value);
		sum->real_count += sign;
	}
}

static void add_to_sum(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	change_sum(context, arguments[0], 1);
}

static void take_from_sum(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	change_sum(context, arguments[0], -1);
}

/* For sum(), total() and avg(), by the name that it was registered with. */
static void give_sum(sqlite3_context *context)
{
	static const struct sum none;
	const struct sum *sum = sqlite3_aggregate_context(context, 0) ?: &none;
	const char *name = sqlite3_user_data(context);
	bool is_whole = !strcmp(name, "sum") && !sum->real_count;
	long double real = (long double)sum->wholes + (sum->real_count ? sum->reals : 0);

	if (!sum->count && strcmp(name, "total") != 0)
		return;
	real /= strcmp(name, "avg") != 0 ? 1 : sum->count;
	if (is_whole ? !is_in_range(sum->wholes) : sum->high_count && fabsl(real) >= TOP_BIT)
		refuse(context, name);
	else if (is_whole)
		result_whole(context, sum->wholes);
	else
		sqlite3_result_double(context, (double)real);
}

static void must(int status)
{
	if (status != SQLITE_OK)
		out_of_memory();
}

static void replace_functions(sqlite3 *database, struct plain_sqlite *plain)
{
	sqlite3_stmt *list;

	must(sqlite3_prepare_v2(plain->database, MAY_TAKE_NUMBERS, -1, &list, NULL));
	while (sqlite3_step(list) == SQLITE_ROW) {
		const char *name = (const char *)sqlite3_column_text(list, 0) ?: "";
		struct original original = { plain->database,
					     arena_string(&plain->arena, name, strlen(name)) };

		must(sqlite3_create_function(database, name, sqlite3_column_int(list, 1),
					     SQLITE_UTF8 | (sqlite3_column_int(list, 2) & PURE),
					     arena_copy(&plain->arena, &original, sizeof(original)),
					     call_original, NULL, NULL));
	}
	must(sqlite3_finalize(list));
}

void arithmetic_attach(sqlite3 *database, struct plain_sqlite *plain)
{
	static const char *const sums[] = { "sum", "total", "avg" };
	struct original operators[OPERATION_COUNT];

	*plain = (struct plain_sqlite){ 0 };
	must(sqlite3_open_v2(":memory:", &plain->database,
			     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	for (size_t i = 0; i < OPERATION_COUNT; i++)
		operators[i] = (struct original){ plain->database, operator_signs[i] };
	must(sqlite3_create_function(database, ARITHMETIC_FUNCTION, -1, PURE,
				     arena_copy(&plain->arena, operators, sizeof(operators)),
				     calculate, NULL, NULL));
	must(sqlite3_create_function(database, TRUTH_FUNCTION, 1, PURE, NULL, truth, NULL, NULL));
	must(sqlite3_create_function(database, SIGNED_FUNCTION, 1, PURE, NULL, signed_only, NULL,
				     NULL));
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
		must(sqlite3_create_window_function(database, sums[i], 1, PURE, (void *)sums[i],
						    add_to_sum, give_sum, give_sum, take_from_sum,
						    NULL));
	replace_functions(database, plain);
}

void plain_sqlite_close(struct plain_sqlite *plain)
{
	for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(plain->database, NULL));)
		sqlite3_finalize(statement);
	sqlite3_close(plain->database);
	arena_free(&plain->arena);
}
