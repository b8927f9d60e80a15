#include "query/sql/functions.h"

#include <math.h>

#include "base/radix.h"
#include "query/sql/unsigned.h"

static bool any_is_null(int count, sqlite3_value **arguments)
{
	for (int i = 0; i < count; i++)
		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			return true;
	return false;
}

static bool is_number(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

struct distribution {
	VEC(uint64_t) keys;
	double percent;
};

static void add_to_percentile(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct distribution *self = sqlite3_aggregate_context(context, sizeof(*self));
	double percent = count == 1 ? 50 : sqlite3_value_double(arguments[1]);

	if (!self)
		out_of_memory();
	if ((count > 1 && !is_number(arguments[1])) || percent < 0 || percent > 100 ||
	    (self->keys.count && percent != self->percent)) {
		sqlite3_result_error(context,
				     "percentile() takes one percentage, from 0 to 100, after the "
				     "value",
				     -1);
	} else if (is_number(arguments[0])) {
		double value = sqlite3_value_double(arguments[0]);

		self->percent = percent;
		vec_push(&self->keys, key_of_value(TYPE_REAL, word_of_real(value)));
	} else if (!any_is_null(1, arguments)) {
		sqlite3_result_error(context, "percentile() and median() take numbers, not text",
				     -1);
	}
}

static double value_at(const struct distribution *self, double rank)
{
	return real_of_word(value_of_key(TYPE_REAL, self->keys.items[(size_t)rank]));
}

/* Between two values it interpolates, as SQLite's own extension of this name does. */
static void finish_percentile(sqlite3_context *context)
{
	struct distribution *self = sqlite3_aggregate_context(context, 0);

	if (!self || !self->keys.count)
		return;
	radix_sort(self->keys.items, NULL, self->keys.count);

	double rank = self->percent / 100 * (double)(self->keys.count - 1);
	double below = value_at(self, floor(rank)), above = value_at(self, ceil(rank));

	sqlite3_result_double(
		context, below == above ? below : below + (above - below) * (rank - floor(rank)));
	vec_free(&self->keys);
}

static const struct text *find_text(const struct texts *texts, sqlite3_value *value)
{
	const char *data = (const char *)sqlite3_value_text(value);

	return texts_find(texts, data ?: "", (size_t)sqlite3_value_bytes(value));
}

/* NULL if the result has been set. A row with no stack has no function in it. */
static const struct text *stack_argument(sqlite3_context *context, sqlite3_value **arguments)
{
	if (any_is_null(2, arguments)) {
		sqlite3_result_int(context, 0);
		return NULL;
	}

	const struct text *stack = find_text(sqlite3_user_data(context), arguments[0]);

	if (stack && stack->functions)
		return stack;
	sqlite3_result_error(context,
			     "stack_has() and stack_matches() take a column named stack first", -1);
	return NULL;
}

static void stack_has(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct text *stack = stack_argument(context, arguments);

	if (!stack)
		return;

	const struct text *name = find_text(sqlite3_user_data(context), arguments[1]);
	bool is_found = false;

	for (uint32_t i = 0; name && i < stack->function_count; i++)
		is_found |= stack->functions[i] == name->id;
	sqlite3_result_int(context, is_found);
}

static bool any_matches(const struct texts *texts, const struct text *stack, const char *pattern)
{
	for (uint32_t i = 0; i < stack->function_count; i++)
		if (!sqlite3_strglob(pattern, texts->by_id.items[stack->functions[i]]->data))
			return true;
	return false;
}

static void free_answers(void *answers)
{
	intmap_free(answers);
	free(answers);
}

static void stack_matches(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct text *stack = stack_argument(context, arguments);

	if (!stack)
		return;

	/* SQLite keeps these for as long as the pattern stays the same. Each is 1 too high. */
	struct intmap *kept = sqlite3_get_auxdata(context, 1);
	struct intmap *answers = kept ?: xcalloc(1, sizeof(*answers));
	uintptr_t answer = (uintptr_t)intmap_get(answers, stack->id);

	if (!answer) {
		answer = 1 + any_matches(sqlite3_user_data(context), stack,
					 (const char *)sqlite3_value_text(arguments[1]) ?: "");
		intmap_put(answers, stack->id, (void *)answer);
	}
	sqlite3_result_int(context, (int)answer - 1);
	if (!kept)
		sqlite3_set_auxdata(context, 1, answers, free_answers);
}

/* False if the result has been set, or is to be NULL. */
static bool take_words(sqlite3_context *context, int count, sqlite3_value **arguments,
		       uint64_t words[static 2])
{
	if (any_is_null(count, arguments))
		return false;
	for (int i = 0; i < count; i++) {
		if (sqlite3_value_type(arguments[i]) == SQLITE_INTEGER) {
			words[i] = (uint64_t)sqlite3_value_int64(arguments[i]);
			continue;
		}

		const char *text = (const char *)sqlite3_value_text(arguments[i]);

		if (!parse_address(text, (size_t)sqlite3_value_bytes(arguments[i]), &words[i])) {
			sqlite3_result_error(context,
					     "the u64_ functions take integers, and text such as "
					     "'0xffffffff81000000'",
					     -1);
			return false;
		}
	}
	return true;
}

#define WORD_FUNCTION(name, set_result, expression)                                                \
	static void name(sqlite3_context *context, int count, sqlite3_value **arguments)           \
	{                                                                                          \
		uint64_t words[2] = { 0 };                                                         \
		if (take_words(context, count, arguments, words))                                  \
			set_result(context, expression);                                           \
	}
WORD_FUNCTION(u64_add, result_unsigned, words[0] + words[1])
WORD_FUNCTION(u64_sub, result_unsigned, words[0] - words[1])
WORD_FUNCTION(u64_and, result_unsigned, words[0] & words[1])
WORD_FUNCTION(u64_shr, result_unsigned, words[1] < 64 ? words[0] >> words[1] : 0)
WORD_FUNCTION(u64_hex, result_address, words[0])
WORD_FUNCTION(u64_signed, sqlite3_result_int64, (int64_t)words[0])

static const struct function {
	const char *name;
	int argument_count;
	void (*scalar)(sqlite3_context *, int, sqlite3_value **);
	void (*step)(sqlite3_context *, int, sqlite3_value **);
	void (*finish)(sqlite3_context *);
} functions[] = {
	{ "percentile", 2, NULL, add_to_percentile, finish_percentile },
	{ "median", 1, NULL, add_to_percentile, finish_percentile },
	{ "stack_has", 2, stack_has },
	{ "stack_matches", 2, stack_matches },
	{ "u64_add", 2, u64_add },
	{ "u64_sub", 2, u64_sub },
	{ "u64_and", 2, u64_and },
	{ "u64_shr", 2, u64_shr },
	{ "u64_hex", 1, u64_hex },
	{ "u64_signed", 1, u64_signed },
};

void functions_attach(sqlite3 *database, struct texts *texts)
{
	for (const struct function *at = functions; at < functions + ARRAY_SIZE(functions); at++)
		if (sqlite3_create_function(database, at->name, at->argument_count,
					    SQLITE_UTF8 | SQLITE_DETERMINISTIC, texts, at->scalar,
					    at->step, at->finish))
			out_of_memory();
}
