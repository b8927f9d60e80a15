#include "query/sql/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "query/sql/unsigned.h"

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '$' ||
	       character & 0x80;
}

static const char *past(const char *at, const char *closer)
{
	const char *end = strstr(at, closer);

	return end ? end + strlen(closer) : at + strlen(at);
}

/* Past one space or comment; `at` if there is none. */
static const char *past_space(const char *at)
{
	if (starts_with(at, "--") || starts_with(at, "/*"))
		return past(at + 2, *at == '-' ? "\n" : "*/");
	return after_prefix(at, BYTE_ORDER_MARK) ?: at + !!isspace((unsigned char)*at);
}

static const char *past_quotes(const char *at)
{
	const char quote[] = { *at, 0 };

	while (*at == *quote)
		at = past(at + 1, quote);
	return at;
}

static const char *past_number(const char *at)
{
	bool is_decimal = (at[1] | 0x20) != 'x';

	while (is_in_name(*at) || *at == '.' ||
	       (is_decimal && (*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e'))
		at++;
	return at;
}

struct token token_at(const char *at)
{
	static const char *const symbols[] = { "->>", "->", "||", "<<", ">>",
					       "<=",  ">=", "<>", "!=", "==" };

	while (past_space(at) != at)
		at = past_space(at);
	if (!*at)
		return (struct token){ TOKEN_END, at, at };
	if (isdigit((unsigned char)at[*at == '.']))
		return (struct token){ TOKEN_NUMBER, at, past_number(at) };
	if (*at == '[')
		return (struct token){ TOKEN_NAME, at, past(at, "]") };
	if (strchr("'\"`", *at) || ((*at | 0x20) == 'x' && at[1] == '\''))
		return (struct token){ TOKEN_NAME, at, past_quotes(at + is_in_name(*at)) };

	const char *end = at + 1;

	if (is_in_name(*at) || strchr("?:@#", *at)) {
		while (is_in_name(*end))
			end++;
		return (struct token){ TOKEN_NAME, at, end };
	}
	for (size_t i = 0; i < ARRAY_SIZE(symbols) && end == at + 1; i++)
		end = after_prefix(at, symbols[i]) ?: end;
	return (struct token){ TOKEN_SYMBOL, at, end };
}

bool token_is(struct token token, const char *words)
{
	for (size_t length; *words; words += length + !!words[length]) {
		length = strcspn(words, " ");
		if (token.start + length == token.end && !strncasecmp(token.start, words, length))
			return true;
	}
	return false;
}

bool token_is_high_number(struct token token, uint64_t *value)
{
	char *end;

	if (token.kind != TOKEN_NUMBER)
		return false;
	if (parse_address(token.start, (size_t)(token.end - token.start), value))
		return *value & TOP_BIT;
	errno = 0;
	*value = strtoull(token.start, &end, 10);
	return !errno && end == token.end && *value & TOP_BIT;
}

struct error *check_comments(const char *query)
{
	for (const char *at = query, *end; *at; at = end) {
		end = past_space(at);
		if (end == at) {
			end = token_at(at).end;
		} else if (*at == '-') {
			const char *line_end = at + strcspn(at, "\r\n");

			if (line_end + strspn(line_end, " \t\r\n") < end)
				return error_new(
					"the query's lines end in CR alone, so a -- comment "
					"would hide the lines after it; save it with LF or "
					"CRLF line ends");
		}
	}
	return NULL;
}
