#include "query/sql/wording.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/text.h"
#include "query/sql/unsigned.h"

struct token {
	enum {
		TOKEN_OTHER,
		TOKEN_SPACE, /* or a comment */
		TOKEN_NAME,
		TOKEN_NUMBER,
		TOKEN_ARITHMETIC,
	} kind;
	const char *start;
	size_t length; /* 0 at the end */
};

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '$' ||
	       character & 0x80;
}

/* From `at` to the end of the first `closer` that follows `opening` characters. */
static size_t length_through(const char *at, size_t opening, const char *closer)
{
	const char *end = strstr(at + opening, closer);

	return end ? (size_t)(end - at) + strlen(closer) : strlen(at);
}

static struct token word_at(const char *at)
{
	bool is_number = isdigit((unsigned char)*at) || *at == '.';
	size_t length = 1;

	while (is_in_name(at[length]) || (is_number && at[length] == '.'))
		length++;
	return (struct token){ is_number ? TOKEN_NUMBER : TOKEN_NAME, at, length };
}

/* A doubled quote reads as two strings in a row, which does as well. */
static struct token token_at(const char *at)
{
	if (!*at)
		return (struct token){ TOKEN_OTHER, at, 0 };
	if (isspace((unsigned char)*at))
		return (struct token){ TOKEN_SPACE, at, 1 };
	if (starts_with(at, BYTE_ORDER_MARK))
		return (struct token){ TOKEN_SPACE, at, strlen(BYTE_ORDER_MARK) };
	if (starts_with(at, "--") || starts_with(at, "/*"))
		return (struct token){ TOKEN_SPACE, at,
				       length_through(at, 2, *at == '-' ? "\n" : "*/") };
	if (strchr("'\"`[", *at)) {
		const char closer[] = { (char)(*at == '[' ? ']' : *at), 0 };

		return (struct token){ TOKEN_OTHER, at, length_through(at, 1, closer) };
	}
	if (is_in_name(*at) || (*at == '.' && isdigit((unsigned char)at[1])))
		return word_at(at);
	if (starts_with(at, "||"))
		return (struct token){ TOKEN_OTHER, at, 2 };
	if (starts_with(at, "<<") || starts_with(at, ">>"))
		return (struct token){ TOKEN_ARITHMETIC, at, 2 };
	return (struct token){ strchr("+-*/%&|~", *at) ? TOKEN_ARITHMETIC : TOKEN_OTHER, at, 1 };
}

static struct token token_after(struct token token)
{
	do
		token = token_at(token.start + token.length);
	while (token.kind == TOKEN_SPACE);
	return token;
}

static bool is_high_number(struct token token, uint64_t *value)
{
	char *end;

	if (parse_address(token.start, token.length, value))
		return *value & TOP_BIT;
	errno = 0;
	*value = strtoull(token.start, &end, 10);
	return !errno && end == token.start + token.length && *value & TOP_BIT;
}

static bool takes_numbers(struct token function)
{
	static const char *const names[] = { "sum", "total", "avg", "abs", "printf", "format" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (function.length == strlen(names[i]) &&
		    !strncasecmp(function.start, names[i], function.length))
			return true;
	return false;
}

static bool is_whole_argument(struct token previous, struct token next)
{
	return strchr("(,", *previous.start) && strchr(",)", *next.start);
}

struct wording wording_of(const char *query)
{
	struct wording wording = { 0 };
	struct token previous = { .start = "" };
	uint64_t calls = 0; /* a bit for each open bracket, set if its function takes numbers */
	uint64_t value;

	for (struct token token = token_at(query); token.length;
	     token = token_at(token.start + token.length)) {
		struct token next = token.kind == TOKEN_SPACE ? token : token_after(token);
		bool is_operand =
			previous.kind == TOKEN_ARITHMETIC || next.kind == TOKEN_ARITHMETIC;
		bool is_qualifier = (token.kind == TOKEN_OTHER && *token.start == '.') ||
				    (next.kind == TOKEN_OTHER && *next.start == '.');

		if (token.kind == TOKEN_NUMBER && !is_operand && is_high_number(token, &value))
			out_printf(&wording.text, "'0x%" PRIx64 "'", value);
		else
			out_bytes(&wording.text, token.start, token.length);
		if (token.kind == TOKEN_SPACE || is_qualifier)
			continue;
		if (token.kind == TOKEN_NAME &&
		    (is_operand || (calls & 1 && is_whole_argument(previous, next))))
			vec_push(&wording.operands,
				 arena_string(&wording.arena, token.start, token.length));
		if (*token.start == '(')
			calls = calls << 1 | takes_numbers(previous);
		else if (*token.start == ')')
			calls >>= 1;
		previous = token;
	}
	return wording;
}

void wording_free(struct wording *wording)
{
	outbuf_free(&wording->text);
	vec_free(&wording->operands);
	arena_free(&wording->arena);
}
