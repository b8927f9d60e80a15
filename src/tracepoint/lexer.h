/* The C tokens of a print format. Copy a lexer to look ahead. */
#pragma once

#include "base/outbuf.h"

enum tp_token {
	TP_TOKEN_END, /* of the text, or of what can be read of it */
	TP_TOKEN_NAME,
	TP_TOKEN_NUMBER,
	TP_TOKEN_STRING,
	TP_TOKEN_CHARACTER,
	TP_TOKEN_MARK, /* an operator or punctuation */
};

/* Stands at one token. */
struct tp_lexer {
	enum tp_token token;
	const char *text;
	size_t length;
};

struct tp_lexer tp_lexer_start(const char *text);
void tp_lexer_next(struct tp_lexer *lexer);
/* Appends what a string or character token stands for. */
void tp_lexer_unquote(const struct tp_lexer *lexer, struct outbuf *out);

static inline bool tp_lexer_is(const struct tp_lexer *lexer, const char *text)
{
	return lexer->text[0] == text[0] && lexer->length == strlen(text) &&
	       memcmp(lexer->text, text, lexer->length) == 0;
}

/* Moves on if the token is `text`. */
static inline bool tp_lexer_accept(struct tp_lexer *lexer, const char *text)
{
	if (!tp_lexer_is(lexer, text))
		return false;
	tp_lexer_next(lexer);
	return true;
}
