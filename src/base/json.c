#include "base/json.h"

#include <math.h>

#include "base/unicode.h"

enum {
	LONGEST_ESCAPE = sizeof("\\u0000") - 1
};

static bool is_plain(const char *text, size_t available)
{
	uint8_t byte = (uint8_t)text[0];

	/* Only "</" and "<!" can end or derail a script element, so C++ names stay legible. */
	if (unlikely(byte == '<'))
		return available > 1 && text[1] != '/' && text[1] != '!';
	return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static char *put_code(char *to, uint32_t code)
{
	return put_hex_digits(stpcpy(to, "\\u"), code, 4);
}

static char *put_ascii_escape(char *to, uint8_t byte)
{
	static const char letters[0x80] = {
		['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\t'] = 't', ['\r'] = 'r',
	};

	if (!letters[byte])
		return put_code(to, byte);
	to[0] = '\\';
	to[1] = letters[byte];
	return to + 2;
}

/* Writes the character or stray byte at `*at`, which is not ASCII, and steps over it. */
static char *put_wide(char *to, const char **at, const char *end)
{
	const uint8_t *bytes = (const uint8_t *)*at;
	size_t length = utf8_length(*at, (size_t)(end - *at));

	*at += length ?: 1;
	if (!length)
		return put_hex_byte(stpcpy(to, "\\\\x"), bytes[0]);

	uint32_t code = utf8_code((const char *)bytes, length);

	/* Terminals act on these, and some readers end a line at U+2028 and U+2029. */
	if (!unicode_is_invisible(code))
		return mempcpy(to, bytes, length);
	if (code <= 0xffff)
		return put_code(to, code);
	code -= 0x10000;
	return put_code(put_code(to, 0xd800 | code >> 10), 0xdc00 | (code & 0x3ff));
}

void out_json_characters(struct outbuf *out, const char *text, size_t length)
{
	char *to = out_reserve(out, length * LONGEST_ESCAPE + NUMBER_ROOM);

	for (size_t at = 0; at < length;) {
		uint8_t byte = (uint8_t)text[at];

		if (likely(is_plain(text + at, length - at))) {
			*to++ = text[at++];
		} else if (byte < 0x80) {
			to = put_ascii_escape(to, byte);
			at++;
		} else {
			const char *next = text + at;

			to = put_wide(to, &next, text + length);
			at = (size_t)(next - text);
		}
	}
	out_commit(out, to);
}

void out_json_string(struct outbuf *out, const char *text, size_t length)
{
	out_char(out, '"');
	out_json_characters(out, text, length);
	out_char(out, '"');
}

void out_json_text(struct outbuf *out, const char *text)
{
	if (text)
		out_json_string(out, text, strlen(text));
	else
		out_text(out, "null");
}

void out_json_double(struct outbuf *out, double value)
{
	size_t start = out->size;

	if (!isfinite(value)) {
		out_text(out, "null");
		return;
	}
	out_printf(out, "%.15g", value);
	if (strtod(outbuf_string(out) + start, NULL) != value) {
		out->size = start;
		out_printf(out, "%.17g", value);
	}
}
