#include "view/report/layout.h"

#define GAP "  "

void out_cell_gap(struct outbuf *out, bool is_first, const char *separator)
{
	if (!is_first || !separator)
		out_text(out, separator ?: GAP);
}

void out_cut(struct outbuf *out, size_t start, int width)
{
	size_t end = start + (size_t)width;

	if (end >= out->size)
		return;
	while (end > start && (out->data[end] & 0xc0) == 0x80)
		end--;
	out->size = end;
}

void out_headings(struct outbuf *out, const heading_list *headings, const char *separator)
{
	out_text(out, "# ");
	vec_each(heading, headings) {
		if (heading != headings->items)
			out_text(out, separator ?: GAP);

		size_t start = out->size;

		out_name(out, heading->text);
		if (heading->is_cut)
			out_cut(out, start, abs(heading->width));
		if (!heading->is_unpadded)
			out_pad(out, start, heading->width);
	}
	out_char(out, '\n');
	if (separator)
		return;
	out_text(out, "# ");
	vec_each(heading, headings) {
		if (heading != headings->items)
			out_text(out, GAP);
		out_repeat(out, '.', abs(heading->width));
	}
	out_text(out, "\n#\n");
}

void hide_separator(struct outbuf *out, size_t start, const char *separator)
{
	for (size_t at = start; separator && at < out->size; at++)
		if (out->data[at] == *separator)
			out->data[at] = '.';
}
