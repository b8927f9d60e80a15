#include "view/browser/code_lines.h"

#include <wchar.h>

enum {
	LINE_NUMBER_WIDTH = 5,
	BYTES_WIDTH = 17,
	INLINE_INDENT = 2,
	DEEPEST_INDENTED = 5,
};

const char *glyph(const char *fancy, const char *ascii)
{
	return wcwidth(L'│') == 1 ? fancy : ascii;
}

void out_row_position(struct outbuf *out, const struct annotation_row *row,
		      const struct code_display *display)
{
	out_hex(out, display->shows_addresses ? row->address : row->offset);
}

static void out_source(struct outbuf *out, const struct annotation_row *row, const char *own_file,
		       const struct code_display *display)
{
	bool names_file =
		!*row->text || display->shows_paths ||
		(!display->hides_line_numbers && strcmp(row->site.file ?: "", own_file ?: "") != 0);

	if (!display->hides_line_numbers && names_file)
		out_repeat(out, ' ', LINE_NUMBER_WIDTH + 1);
	else if (!display->hides_line_numbers)
		out_printf(out, "%*" PRIu32 " ", LINE_NUMBER_WIDTH, row->site.line);
	out_repeat(out, ' ', (ptrdiff_t)INLINE_INDENT * MIN(row->depth, DEEPEST_INDENTED));
	if (row->kind == ROW_INLINED) {
		out_text(out, "[inlined ");
		out_name(out, row->site.function ?: "call");
		out_text(out, "] ");
	}
	if (names_file) {
		out_source_place(out, &row->site, display->shows_paths);
		out_text(out, *row->text ? "  " : "");
	}
	out_source_text(out, row->text);
}

static const char *flow_mark(const struct annotation_row *row, uint32_t index)
{
	if (row->is_unknown || row->is_doubtful)
		return "?";
	if (row->target_row != NO_ROW)
		return row->target_row > index ? glyph("↓", "v") : glyph("↑", "^");
	if (row->flow == FLOW_RETURNS)
		return glyph("←", "<");
	return row->flow == FLOW_ONWARD ? " " : glyph("→", ">");
}

void out_code_row(struct outbuf *out, const struct annotation *annotation, uint32_t index,
		  const char *own_file, const struct code_display *display)
{
	const struct annotation_row *row = &annotation->rows.items[index];

	if (row->kind != ROW_INSTRUCTION) {
		out_source(out, row, own_file, display);
		return;
	}
	if (display->shows_bytes) {
		size_t start = out->size;

		out_hex_bytes(out, row->bytes);
		out_char(out, ' ');
		out_pad(out, start, -BYTES_WIDTH);
	}
	out_printf(out, "%s ", flow_mark(row, index));
	if (display->shows_addresses)
		out_instruction(out, row);
	else
		out_short_instruction(out, annotation, row);
}
