/* Reading the line-based symbol files, which people may have saved on any system. */
#pragma once

#include "base/error.h"
#include "base/outbuf.h"
#include "base/text.h"

/* Lines are ended by a NUL where they lie, so that names can point into the text. */
struct text_lines {
	char *next, *end;
};

/* Such a file would be read as one line. A CR is no line end here, as a name may hold one. */
static inline struct error *text_lines_check(struct outbuf *text)
{
	const char *first = outbuf_string(text), *end = first + strcspn(first, "\r\n");

	if (*end != '\r' || !end[strspn(end, "\r\n")] || memchr(first, '\n', text->size - 1))
		return NULL;
	return error_new("its lines end in CR alone; convert it with tr '\\r' '\\n'");
}

static inline struct text_lines text_lines_over(struct outbuf *text)
{
	size_t skipped =
		starts_with(outbuf_string(text), BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

	return (struct text_lines){ text->data + skipped, text->data + text->size };
}

/* The next line without its trailing blanks, or NULL. `end` is set to its NUL. */
static inline char *text_lines_next(struct text_lines *lines, char **end)
{
	char *line = lines->next, *newline;

	if (line == lines->end)
		return NULL;
	newline = memchr(line, '\n', (size_t)(lines->end - line));
	*end = newline ? newline : lines->end;
	lines->next = *end + !!newline;
	while (*end > line && ((*end)[-1] == '\r' || (*end)[-1] == ' ' || (*end)[-1] == '\t'))
		--*end;
	**end = '\0';
	return line;
}

static inline char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* Reads a hexadecimal field and the blanks after it. Returns what follows, or NULL. */
static inline char *take_hex_field(char *text, uint64_t *value)
{
	/* One more than each digit's value. strtoull() would double the time that kallsyms takes.
	 */
	static const uint8_t digits[UINT8_MAX + 1] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	uint64_t number = 0;
	char *first = text[0] == '0' && text[1] == 'x' ? text + 2 : text, *at = first;

#pragma GCC unroll 16
	for (size_t i = 0; i < 2 * sizeof(number); i++, at++) {
		uint64_t digit = digits[(uint8_t)*at];

		if (!digit)
			break;
		number = number * 16 + digit - 1;
	}
	*value = number;
	if (at == first || skip_blanks(at) == at)
		return NULL;
	return skip_blanks(at);
}
