#include "view/why/words.h"

#include "base/text.h"

#define ELLIPSIS "..."

enum {
	ELLIPSIS_COLUMNS = sizeof(ELLIPSIS) - 1
};

void out_short_time(struct outbuf *out, uint64_t time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)time;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	out_printf(out, "%.*f %s",
		   !unit || value >= 99.95 ? 0
		   : value >= 9.995	   ? 1
					   : 2,
		   value, units[unit]);
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

int columns_since(const struct outbuf *out, size_t start)
{
	int columns = 0;

	for (size_t at = start; at < out->size; at++)
		columns += starts_character(out->data[at]);
	return columns;
}

int line_columns(const struct outbuf *out)
{
	const char *newline = out->size ? memrchr(out->data, '\n', out->size) : NULL;

	return columns_since(out, newline ? (size_t)(newline + 1 - out->data) : 0);
}

/* Where the text that begins at `start` has taken this many columns. */
static size_t after_columns(const struct outbuf *out, size_t start, int columns)
{
	while (start < out->size && (columns -= starts_character(out->data[start])) >= 0)
		start++;
	return start;
}

void out_name_start(struct outbuf *out, const char *name, int most)
{
	size_t start = out->size;

	out_name(out, name);
	if (columns_since(out, start) <= most)
		return;
	out->size = after_columns(out, start, most - ELLIPSIS_COLUMNS);
	out_text(out, ELLIPSIS);
}

void out_name_end(struct outbuf *out, const char *name, int most)
{
	scoped(outbuf_free) struct outbuf whole = { 0 };

	out_name(&whole, name);

	int excess = columns_since(&whole, 0) - most;
	size_t start = excess > 0 ? after_columns(&whole, 0, excess + ELLIPSIS_COLUMNS) : 0;

	out_text(out, excess > 0 ? ELLIPSIS : "");
	out_text(out, outbuf_string(&whole) + start);
}

void out_function(struct outbuf *out, const char *name, int most)
{
	scoped(outbuf_free) struct outbuf bare = { 0 };
	int depth = 0;

	if (strlen(name) <= (size_t)most) {
		out_name_end(out, name, most);
		return;
	}
	for (const char *at = name; *at; at++) {
		if (*at == '<' || *at == '(')
			depth++;
		else if (depth && (*at == '>' || *at == ')'))
			depth--;
		else if (!depth &&
			 !(*at == ':' && (!bare.size || ends_with(outbuf_string(&bare), "::"))))
			out_char(&bare, *at);
	}
	out_name_end(out, depth || !bare.size ? name : outbuf_string(&bare), most);
}

void out_wrapped(struct outbuf *out, const char *text, int indent)
{
	for (bool is_first = true; *text; is_first = false) {
		size_t length = strcspn(text, " \n");

		if (!is_first && (size_t)line_columns(out) + 1 + length > WHY_COLUMNS) {
			out_char(out, '\n');
			out_repeat(out, ' ', indent);
		} else if (!is_first) {
			out_char(out, ' ');
		}
		out_escaped(out, text, length);
		text += length + !!text[length];
	}
}
