#include "tracepoint/lexer.h"

#include <ctype.h>

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

/* With both quotes; 0 if the second is missing. */
static size_t quoted_length(const char *text)
{
	for (size_t at = 1; text[at]; at++) {
		if (text[at] == text[0])
			return at + 1;
		at += text[at] == '\\' && text[at + 1];
	}
	return 0;
}

static size_t mark_length(const char *text)
{
	static const char pairs[][3] = { "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||" };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (text[0] == pairs[i][0] && text[1] == pairs[i][1])
			return 2;
	return text[0] != '\0';
}

struct tp_lexer tp_lexer_start(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	struct tp_lexer lexer = { .text = text, .length = word_length(text) };

	if (lexer.length) {
		lexer.token = isdigit((unsigned char)*text) ? TP_TOKEN_NUMBER : TP_TOKEN_NAME;
	} else if (*text == '"' || *text == '\'') {
		lexer.token = *text == '"' ? TP_TOKEN_STRING : TP_TOKEN_CHARACTER;
		lexer.length = quoted_length(text);
	} else {
		lexer.token = TP_TOKEN_MARK;
		lexer.length = mark_length(text);
	}
	if (!lexer.length)
		lexer.token = TP_TOKEN_END;
	return lexer;
}

void tp_lexer_next(struct tp_lexer *lexer)
{
	*lexer = tp_lexer_start(lexer->text + lexer->length);
}

/* `at` follows a backslash. Returns the end of the escape. */
static const char *unescape(const char *at, struct outbuf *out)
{
	static const char letters[] = "abefnrtv";
	static const char meanings[] = "\a\b\033\f\n\r\t\v";
	const char *letter = strchr(letters, *at);
	bool is_hex = *at == 'x' && isxdigit((unsigned char)at[1]);

	if (is_hex || (*at >= '0' && *at <= '7')) {
		char digits[4] = { 0 };
		char *end = NULL;

		at += is_hex;
		memcpy(digits, at, strnlen(at, is_hex ? 2 : 3));
		out_char(out, (char)strtoul(digits, &end, is_hex ? 16 : 8));
		return at + (end - digits);
	}
	out_char(out, *(letter ? &meanings[letter - letters] : at));
	return at + 1;
}

void tp_lexer_unquote(const struct tp_lexer *lexer, struct outbuf *out)
{
	const char *end = lexer->text + lexer->length - 1;

	for (const char *at = lexer->text + 1; at < end;) {
		if (*at == '\\')
			at = unescape(at + 1, out);
		else
			out_char(out, *at++);
	}
}
