#include "base/formulas.h"

#include "base/text.h"

bool would_be_formula(const char *cell)
{
	cell += strspn(cell, " ");
	return *cell && strchr("=+-@", *cell);
}

/* Where ';' is the locale's separator, a spreadsheet parts cells at it unasked. */
static size_t delimiter_length(const char *at, const char *separator)
{
	return starts_with(at, separator) ? strlen(separator) : *at == '\n' || *at == ';';
}

/* Such as -1, +2.50%, the lone dash of a missing value, or -1::-1, the unknown thread. */
static bool is_signed_number(const char *text)
{
	if (*text != '+' && *text != '-')
		return false;
	text += 1 + strspn(text + 1, starts_with(text, "-1:") ? "-1:" : "0123456789.");
	text += *text == '%';
	return !text[strspn(text, " ")];
}

static bool needs_mark(const char *cell, bool starts_line)
{
	const char *text = cell + strspn(cell, " ");

	/* An indented branch of a call graph. Only "=" starts a formula after spaces. */
	if (starts_line && text > cell && starts_with(text, "--"))
		return false;
	/* A reader would strip the quotes, and take what they hold. */
	return *text == '"' || (would_be_formula(text) && !is_signed_number(text));
}

void defuse_formulas(struct outbuf *lines, const char *separator)
{
	scoped(outbuf_free) struct outbuf plain = *lines;
	const char *start = outbuf_string(&plain), *end = start + plain.size;

	*lines = (struct outbuf){ 0 };
	for (const char *at = start; at < end;) {
		const char *cell = at;
		size_t cell_start = lines->size, delimiter = 0;

		while (at < end && !(delimiter = delimiter_length(at, separator)))
			at++;
		out_bytes(lines, cell, (size_t)(at - cell));
		if (needs_mark(outbuf_string(lines) + cell_start,
			       cell == start || cell[-1] == '\n')) {
			lines->size = cell_start;
			out_char(lines, '\'');
			out_bytes(lines, cell, (size_t)(at - cell));
		}
		out_bytes(lines, at, delimiter);
		at += delimiter;
	}
}
