/* The words of a query, as SQLite parts them. */
#pragma once

#include "base/error.h"

struct token {
	enum {
		TOKEN_END,
		TOKEN_NAME, /* or a keyword, a parameter, or anything in quotes */
		TOKEN_NUMBER,
		TOKEN_SYMBOL,
	} kind;
	const char *start, *end;
};

/* The first from `at` on, past spaces and comments. */
struct token token_at(const char *at);
/* Whether it is one of `words`, which are parted by spaces. Case does not matter. */
bool token_is(struct token token, const char *words);
/* Whether it is a whole number from 2^63 up that fits in 64 bits. */
bool token_is_high_number(struct token token, uint64_t *value);
/* Only a newline ends a comment, so with other line ends one would swallow the statements. */
struct error *check_comments(const char *query);
