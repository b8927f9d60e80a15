#include "base/outbuf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/unicode.h"

enum {
	FIRST_CAPACITY = 64
};

void outbuf_grow(struct outbuf *out, size_t more)
{
	out->capacity = MAX(MAX(out->size + more + 1, out->capacity * 2), FIRST_CAPACITY);
	out->data = xreallocarray(out->data, out->capacity, 1);
}

void outbuf_free(struct outbuf *out)
{
	free(out->data);
	*out = (struct outbuf){ 0 };
}

const char *outbuf_string(struct outbuf *out)
{
	*out_reserve(out, 1) = '\0';
	return out->data;
}

void out_pad(struct outbuf *out, size_t start, int width)
{
	size_t length = out->size - start;
	ptrdiff_t missing = abs(width) - (ptrdiff_t)length;

	out_repeat(out, ' ', missing);
	if (missing > 0 && width > 0) {
		memmove(out->data + start + missing, out->data + start, length);
		memset(out->data + start, ' ', (size_t)missing);
	}
}

void out_printf(struct outbuf *out, const char *format, ...)
{
	for (size_t length = 0;;) {
		char *to = out_reserve(out, length);
		size_t room = out->capacity - out->size;
		va_list arguments;

		va_start(arguments, format);
		int written = vsnprintf(to, room, format, arguments);

		va_end(arguments);
		length = (size_t)MAX(written, 0);
		if (length < room) {
			out->size += length;
			return;
		}
	}
}

size_t utf8_length(const char *text, size_t available)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] < 0x80)
		return 1;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
		return 0;
	for (size_t i = 1; i < length; i++)
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;

	uint32_t code = utf8_code(text, length);
	bool is_surrogate = code >= 0xd800 && code < 0xe000;

	return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

/* How many bytes at the start of `text` make one character that is safe to show, or 0. */
static size_t printable_length(const char *text, size_t available)
{
	uint8_t first = (uint8_t)text[0];

	if (likely(first < 0x80))
		return first >= ' ' && first != 0x7f;

	size_t length = utf8_length(text, available);

	return length && unicode_is_invisible(utf8_code(text, length)) ? 0 : length;
}

static char *put_escape(char *to, uint8_t byte)
{
	*to++ = '\\';
	if (byte == '\n' || byte == '\t' || byte == '\r') {
		*to = (char)(byte == '\n' ? 'n' : byte == '\t' ? 't' : 'r');
		return to + 1;
	}
	*to++ = 'x';
	return put_hex_byte(to, byte);
}

void out_escaped(struct outbuf *out, const char *text, size_t length)
{
	char *to = out_reserve(out, length * strlen("\\xNN") + NUMBER_ROOM);

	for (size_t at = 0; at < length;) {
		size_t printable = printable_length(text + at, length - at);

		if (unlikely(!printable))
			to = put_escape(to, (uint8_t)text[at++]);
		while (printable--)
			*to++ = text[at++];
	}
	out_commit(out, to);
}

void out_escaped_lines(struct outbuf *out, const char *text)
{
	for (size_t length; *text; text += length + !!text[length]) {
		length = strcspn(text, "\n");
		out_escaped(out, text, length);
		out_bytes(out, text + length, !!text[length]);
	}
}
