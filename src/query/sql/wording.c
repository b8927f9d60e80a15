/* Parses expressions by SQLite's precedences, and copies the clauses around them. */
#include "query/sql/wording.h"

#include "query/sql/arithmetic.h"
#include "query/sql/distinct.h"
#include "query/sql/tokens.h"

#define BEFORE_EXPRESSION ", SELECT DISTINCT ALL WHERE ON HAVING WHEN BY LIMIT OFFSET SET RETURNING"
#define AFTER_RESULTS                                                                              \
	") ; FROM WHERE GROUP HAVING WINDOW ORDER LIMIT UNION EXCEPT INTERSECT ON RETURNING"

enum {
	LONGEST_CHAIN = 60 /* operators in one call, which may have 127 arguments */
};

enum level {
	LEVEL_NONE,
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_NOT,
	LEVEL_EQUALITY,
	LEVEL_ORDER,
	LEVEL_BITS,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_TEXT,
	LEVEL_COLLATE,
	LEVEL_PREFIX,
};

static const char *const infixes[LEVEL_PREFIX] = {
	[LEVEL_OR] = "OR",
	[LEVEL_AND] = "AND",
	[LEVEL_EQUALITY] = "= == != <> IS IN BETWEEN LIKE GLOB MATCH REGEXP ESCAPE ISNULL NOTNULL",
	[LEVEL_ORDER] = "< <= > >=",
	[LEVEL_BITS] = "& | << >>",
	[LEVEL_SUM] = "+ -",
	[LEVEL_PRODUCT] = "* / %",
	[LEVEL_TEXT] = "|| -> ->>",
	[LEVEL_COLLATE] = "COLLATE",
};

/* The last two are left to SQLite: it plans by comparisons, and a window's size is a constant. */
enum kind {
	KIND_ANY,
	KIND_TRUTH,
	KIND_CONSTANT,
};

struct term {
	size_t start, end; /* in the output */
	enum kind kind;
};

struct sql_parser {
	struct outbuf *out;
	struct token last, next;
	const char *copied;  /* the input is in the output up to here */
	bool extends_window; /* with a RANGE, as in OVER (w RANGE 64 PRECEDING) */
	bool has_collations;
};

/* Where the next token will be in the output. */
static size_t position(struct sql_parser *self)
{
	out_bytes(self->out, self->copied, (size_t)(self->next.start - self->copied));
	self->copied = self->next.start;
	return self->out->size;
}

static void take(struct sql_parser *self)
{
	uint64_t value;

	position(self);
	if (token_is_high_number(self->next, &value) && !token_is(self->last, "-"))
		out_printf(self->out, "'0x%" PRIx64 "'", value);
	else
		out_bytes(self->out, self->copied, (size_t)(self->next.end - self->copied));
	self->last = self->next;
	self->copied = self->last.end;
	self->next = token_at(self->copied);
}

static bool take_if(struct sql_parser *self, const char *words)
{
	bool is_there = token_is(self->next, words);

	if (is_there)
		take(self);
	return is_there;
}

static void splice(struct outbuf *out, size_t at, size_t removed, const char *text)
{
	size_t length = strlen(text);

	out_reserve(out, length);
	memmove(out->data + at + length, out->data + at + removed, out->size - at - removed);
	memcpy(out->data + at, text, length);
	out->size += length - removed;
}

static void wrap(struct sql_parser *self, struct term term, const char *function)
{
	splice(self->out, term.end, 0, ")");
	splice(self->out, term.start, 0, "(");
	splice(self->out, term.start, 0, function);
	splice(self->out, term.start, 0, " ");
}

static void make_condition(struct sql_parser *self, struct term term)
{
	if (term.kind == KIND_ANY && term.start < term.end)
		wrap(self, term, TRUTH_FUNCTION);
}

static struct term expression(struct sql_parser *self, enum level above);
static enum kind clauses(struct sql_parser *self, bool starts_with_condition);

static enum kind brackets(struct sql_parser *self, bool starts_with_condition)
{
	take(self);

	enum kind kind = clauses(self, starts_with_condition);

	take_if(self, ")");
	return kind;
}

static void case_rest(struct sql_parser *self)
{
	bool compares = !token_is(self->next, "WHEN");

	if (compares)
		expression(self, LEVEL_NONE);
	while (take_if(self, "WHEN THEN ELSE")) {
		bool is_condition = !compares && token_is(self->last, "WHEN");
		struct term term = expression(self, LEVEL_NONE);

		if (is_condition)
			make_condition(self, term);
	}
	take_if(self, "END");
}

static void cast_rest(struct sql_parser *self)
{
	take(self);

	struct term value = expression(self, LEVEL_NONE);
	const char *start = self->next.start;

	clauses(self, false);

	autofree char *type = xstrndup(start, (size_t)(self->next.start - start));
	bool is_text = strcasestr(type, "CHAR") || strcasestr(type, "CLOB") ||
		       strcasestr(type, "TEXT") || strcasestr(type, "BLOB");

	if (!is_text || strcasestr(type, "INT"))
		wrap(self, value, SIGNED_FUNCTION);
	take_if(self, ")");
}

/* "count(DISTINCT", of which the name has been taken, becomes the start of another call. */
static void count_distinct_rest(struct sql_parser *self)
{
	self->out->size -= (size_t)(self->last.end - self->last.start);
	out_text(self->out, COUNT_DISTINCT_FUNCTION);
	take(self);
	self->copied = self->next.end;
	self->next = token_at(self->copied);
	clauses(self, false);
	take_if(self, ")");
}

static enum kind call_rest(struct sql_parser *self)
{
	struct token name = self->last;

	if (token_is(name, "CAST")) {
		cast_rest(self);
		return KIND_ANY;
	}
	if (token_is(name, "COUNT") && token_is(token_at(self->next.end), "DISTINCT") &&
	    !token_is(token_at(token_at(self->next.end).end), ")") && !self->has_collations)
		count_distinct_rest(self);
	else
		brackets(self, token_is(name, "IIF IF"));
	if (token_is(token_at(self->next.end), "(") && take_if(self, "FILTER"))
		brackets(self, false);
	if (take_if(self, "OVER")) {
		if (token_is(self->next, "("))
			brackets(self, false);
		else if (self->next.kind == TOKEN_NAME)
			take(self);
	}
	return token_is(name, "EXISTS") ? KIND_TRUTH : KIND_ANY;
}

/*
 * Takes an operator of arithmetic and its right operand. Unless SQLite may be left with it, the
 * operator becomes the argument that stands for it, and the caller must make the call.
 */
static enum kind operation(struct sql_parser *self, enum kind left, enum level level)
{
	size_t at = position(self);
	struct token sign = self->next;
	int code = 0;

	take(self);
	self->last.end = self->last.start; /* so that a high number after "-" is reworded */
	if (expression(self, level).kind == KIND_CONSTANT && left == KIND_CONSTANT &&
	    token_is(sign, "+ - * /"))
		return KIND_CONSTANT;
	while (!token_is(sign, operator_signs[code]))
		code++;
	splice(self->out, at, (size_t)(sign.end - sign.start),
	       (char[]){ ',', (char)('0' + code), ',', 0 });
	return KIND_ANY;
}

static enum kind operand(struct sql_parser *self)
{
	size_t start = position(self);
	uint64_t value;

	if (token_is(self->next, "("))
		return brackets(self, false);
	if (take_if(self, "+"))
		return expression(self, LEVEL_PREFIX).kind;
	if (token_is(self->next, "- ~")) {
		if (operation(self, KIND_CONSTANT, LEVEL_PREFIX) == KIND_CONSTANT)
			return KIND_CONSTANT;
		splice(self->out, start, 0, "0");
		wrap(self, (struct term){ start, self->out->size }, ARITHMETIC_FUNCTION);
		return KIND_ANY;
	}
	if (take_if(self, "NOT")) {
		make_condition(self, expression(self, LEVEL_NOT));
		return KIND_TRUTH;
	}
	if (take_if(self, "CASE")) {
		case_rest(self);
		return KIND_ANY;
	}
	take(self);
	if (self->last.kind == TOKEN_NUMBER)
		return token_is_high_number(self->last, &value) ? KIND_ANY : KIND_CONSTANT;
	while (take_if(self, "."))
		take(self);
	return token_is(self->next, "(") ? call_rest(self) : KIND_ANY;
}

static enum level level_of(struct token token)
{
	if (token_is(token, "NOT") &&
	    token_is(token_at(token.end), "NULL IN BETWEEN LIKE GLOB MATCH REGEXP"))
		return LEVEL_EQUALITY;
	for (enum level level = LEVEL_OR; level < LEVEL_PREFIX; level++)
		if (infixes[level] && token_is(token, infixes[level]))
			return level;
	return LEVEL_NONE;
}

static void comparison_rest(struct sql_parser *self, struct term left, enum level level)
{
	take_if(self, "NOT");
	take(self);
	if (token_is(self->last, "ISNULL NOTNULL NULL"))
		return;
	if (token_is(self->last, "IN")) {
		operand(self);
		return;
	}
	if (token_is(self->last, "BETWEEN")) {
		expression(self, LEVEL_AND);
		if (!take_if(self, "AND"))
			return; /* It was a window's frame. */
	} else if (token_is(self->last, "IS")) {
		while (take_if(self, "NOT DISTINCT FROM"))
			;
		if (token_is(self->next, "TRUE FALSE"))
			make_condition(self, left);
	}
	expression(self, level);
}

/* Any operator but those of arithmetic, and what follows it. */
static enum kind infix_rest(struct sql_parser *self, struct term left, enum level level)
{
	if (level == LEVEL_EQUALITY || level == LEVEL_ORDER) {
		comparison_rest(self, left, level);
		return KIND_TRUTH;
	}
	take(self);
	if (level == LEVEL_COLLATE) {
		take(self);
		return left.kind;
	}

	struct term right = expression(self, level);

	if (level == LEVEL_TEXT)
		return KIND_ANY;
	make_condition(self, right);
	make_condition(self, left);
	return KIND_TRUTH;
}

static bool is_arithmetic(enum level level)
{
	return level >= LEVEL_BITS && level <= LEVEL_PRODUCT;
}

/* The operators that bind more tightly than `above`. A row of arithmetic makes a single call. */
static struct term expression(struct sql_parser *self, enum level above)
{
	struct term term = { position(self) };
	int chained = 0;

	term.kind = operand(self);
	for (;;) {
		enum level level = level_of(self->next);

		term.end = self->out->size;
		if (chained &&
		    (level <= above || !is_arithmetic(level) || chained == LONGEST_CHAIN)) {
			wrap(self, term, ARITHMETIC_FUNCTION);
			chained = 0;
		} else if (level <= above) {
			return term;
		} else if (is_arithmetic(level)) {
			term.kind = operation(self, term.kind, level);
			chained += term.kind != KIND_CONSTANT;
		} else {
			term.kind = infix_rest(self, term, level);
		}
	}
}

/* A column with no alias is named by its text. */
static void keep_name(struct sql_parser *self, struct term term, const char *start)
{
	size_t length = (size_t)(self->last.end - start);

	if (self->next.kind != TOKEN_END && !token_is(self->next, ", " AFTER_RESULTS))
		return;
	if (term.end - term.start == length && !memcmp(self->out->data + term.start, start, length))
		return;
	out_text(self->out, " AS \"");
	for (size_t i = 0; i < length; i++)
		out_repeat(self->out, start[i], 1 + (start[i] == '"'));
	out_char(self->out, '"');
}

static bool starts_expression(struct token token)
{
	if (token.kind == TOKEN_SYMBOL)
		return token_is(token, "( + - ~");
	return token.kind != TOKEN_END && !token_is(token, "SELECT DISTINCT ALL FROM WHERE");
}

/* Up to the closing bracket. Gives the kind of what it held, if that was one expression. */
static enum kind clauses(struct sql_parser *self, bool starts_with_condition)
{
	bool is_expected = token_is(self->last, "("), is_condition = starts_with_condition;
	bool in_results = false, has_tables = false, in_range = false, has_distance = false;
	bool is_window = is_expected && !token_is(self->next, "SELECT WITH VALUES");
	bool is_ordered = false;
	struct term term = { 0 };
	size_t parts = 0;

	for (; self->next.kind != TOKEN_END && !token_is(self->next, ")"); parts++) {
		struct token token = self->next;

		if (is_expected && starts_expression(token)) {
			term = expression(self, LEVEL_NONE);
			if (is_condition)
				make_condition(self, term);
			else if (in_results)
				keep_name(self, term, token.start);
			is_expected = false;
			continue;
		}
		if (is_window && token_is(token, "BY"))
			is_ordered = token_is(self->last, "ORDER");
		in_range |= token_is(token, "RANGE");
		has_distance |= in_range && token_is(token, "PRECEDING FOLLOWING") &&
				!token_is(self->last, "UNBOUNDED");
		if (token_is(token, "("))
			brackets(self, false);
		else
			take(self);
		has_tables |= token_is(token, "FROM JOIN");
		in_results = token_is(token, "SELECT RETURNING") ||
			     (in_results && !token_is(token, AFTER_RESULTS));
		is_expected = token_is(token, BEFORE_EXPRESSION);
		is_condition =
			token_is(token, "WHERE HAVING WHEN") ||
			(has_tables && token_is(token, "ON") && !token_is(self->next, "CONFLICT"));
	}
	/* RANGE 64 PRECEDING subtracts from what the window is ordered by. */
	if (is_ordered && (has_distance || self->extends_window))
		wrap(self, term, SIGNED_FUNCTION);
	return parts == 1 ? term.kind : KIND_ANY;
}

static bool extends_window(const char *statement)
{
	for (struct token at = token_at(statement); at.kind != TOKEN_END; at = token_at(at.end))
		if (token_is(at, "(") && token_at(at.end).kind == TOKEN_NAME &&
		    token_is(token_at(token_at(at.end).end), "RANGE"))
			return true;
	return false;
}

void out_reworded(struct outbuf *out, const char *statement, const char *query)
{
	struct sql_parser parser = { out,
				     { .start = statement, .end = statement },
				     token_at(statement),
				     statement,
				     extends_window(statement),
				     strcasestr(query, "COLLATE") };

	/* A module's arguments are not SQL. */
	if (token_is(parser.next, "CREATE") && token_is(token_at(parser.next.end), "VIRTUAL"))
		out_text(out, statement);
	else
		clauses(&parser, false);
}
