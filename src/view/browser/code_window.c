#include "view/browser/code_window.h"

#include "view/browser/controls.h"
#include "view/browser/dialogs.h"

enum {
	OTHER_LINES = 3, /* the title, the headings and the status */
	LEAST_CODE_LINES = 12,
	MOST_SUMMARY_LINES = 5,
	MOST_NOTES = 2,
	SIDE_BY_SIDE_FROM = 130, /* columns */
	SHIFT_STEP = 16,
};

/* Layout */

static enum code_layout wanted_layout(const struct code_window *window)
{
	if (window->display->hides_source || !window->own_file)
		return LAYOUT_INSTRUCTIONS;
	return screen_width() >= SIDE_BY_SIDE_FROM ? LAYOUT_SIDE_BY_SIDE : LAYOUT_INTERLEAVED;
}

static int cursor_line(const struct code_window *window)
{
	return (int)window->line_of_row.items[window->cursor];
}

static void lay_out(struct code_window *window)
{
	enum code_layout layout = wanted_layout(window);
	uint32_t source = NO_ROW;

	if (window->lines.count && layout == window->layout)
		return;
	window->layout = layout;
	window->lines.count = window->line_of_row.count = 0;
	for (uint32_t row = 0; row < window->annotation->rows.count; row++) {
		enum annotation_row_kind kind = code_window_row(window, row)->kind;

		vec_push(&window->line_of_row, (uint32_t)window->lines.count);
		if (kind == ROW_INSTRUCTION) {
			vec_push(&window->lines, (struct code_line){ source, row });
			source = NO_ROW;
		} else if (layout == LAYOUT_SIDE_BY_SIDE && kind == ROW_SOURCE) {
			source = row;
		} else if (layout != LAYOUT_INSTRUCTIONS) {
			vec_push(&window->lines, (struct code_line){ row, NO_ROW });
		}
	}
	window->cursor = code_line_row(window->lines.items[cursor_line(window)]);
}

static int spare_height(void)
{
	return MAX(screen_height() - OTHER_LINES - LEAST_CODE_LINES, 0);
}

static int note_count(const struct code_window *window)
{
	return MIN((int)MIN(window->annotation->notes.count, MOST_NOTES), spare_height());
}

/* With its heading. */
static int summary_height(const struct code_window *window)
{
	int room = (spare_height() - note_count(window)) / 2 - 1;
	int count = MIN((int)MIN(window->annotation->lines.count, MOST_SUMMARY_LINES), room);

	return count > 0 && !window->display->hides_summary ? count + 1 : 0;
}

static int code_height(const struct code_window *window)
{
	return MAX(screen_height() - OTHER_LINES - note_count(window) - summary_height(window), 1);
}

/* The cursor keeps its place on the screen, unless that would leave room unused. */
struct code_areas code_window_arrange(struct code_window *window)
{
	lay_out(window);

	int height = code_height(window);
	int top = cursor_line(window) - MAX(MIN(window->cursor_y, height - 1), 0);

	top = MAX(MIN(top, (int)window->lines.count - height), 0);
	window->cursor_y = cursor_line(window) - top;
	return (struct code_areas){ note_count(window), summary_height(window), height, top };
}

/* The cursor */

struct code_position code_window_position(const struct code_window *window)
{
	uint32_t row = window->cursor;

	while (code_window_row(window, row)->kind != ROW_INSTRUCTION)
		row++;
	return (struct code_position){ code_window_row(window, row)->offset, row - window->cursor,
				       window->cursor_y };
}

void code_window_restore(struct code_window *window, struct code_position position)
{
	for (uint32_t row = 0; row < window->annotation->rows.count; row++)
		if (code_window_row(window, row)->kind == ROW_INSTRUCTION &&
		    code_window_row(window, row)->offset <= position.offset)
			window->cursor = row - MIN(position.rows_before, row);
	window->cursor_y = position.y;
}

static const char *find_own_file(const struct annotation *annotation)
{
	vec_each(row, &annotation->rows)
		if (row->kind != ROW_INSTRUCTION && row->site.file)
			return row->site.file;
	return NULL;
}

void code_window_show(struct code_window *window, struct annotation *annotation)
{
	struct annotation *before = window->annotation;
	struct code_position position =
		before ? code_window_position(window) : (struct code_position){ 0 };

	window->annotation = annotation;
	window->own_file = find_own_file(annotation);
	window->lines.count = 0;
	window->cursor = annotation->hottest_row;
	window->cursor_y = code_height(window) / 2;
	if (before)
		code_window_restore(window, position);
	annotation_free(before);
	lay_out(window);
}

void code_window_free(struct code_window *window)
{
	annotation_free(window->annotation);
	vec_free(&window->lines);
	vec_free(&window->line_of_row);
}

void code_window_go_to(struct code_window *window, uint32_t row)
{
	uint32_t line = window->line_of_row.items[row];
	int y = window->cursor_y + (int)line - cursor_line(window);

	window->cursor = code_line_row(window->lines.items[line]);
	window->cursor_y = y >= 0 && y < code_height(window) ? y : code_height(window) / 2;
}

bool code_window_move(struct code_window *window, int key)
{
	int distance = distance_of_key(key, code_height(window));
	int64_t wanted = (int64_t)cursor_line(window) + distance;
	int line = (int)MAX(MIN(wanted, (int64_t)window->lines.count - 1), 0);

	if (key == '<')
		window->shift = MAX(window->shift - SHIFT_STEP, 0);
	else if (key == '>')
		window->shift += window->is_any_cut ? SHIFT_STEP : 0;
	else if (key == PRESS_UP || key == PRESS_DOWN)
		window->cursor_y += line - cursor_line(window);
	else if (!distance)
		return false;
	window->cursor = code_line_row(window->lines.items[line]);
	return true;
}

static bool row_holds(const struct code_window *window, uint32_t row, const char *text,
		      struct outbuf *scratch)
{
	if (row == NO_ROW)
		return false;
	scratch->size = 0;
	if (code_window_row(window, row)->kind == ROW_INSTRUCTION) {
		out_row_position(scratch, code_window_row(window, row), window->display);
		out_text(scratch, ": ");
	}
	out_code_row(scratch, window->annotation, row, window->own_file, window->display);
	return strstr(outbuf_string(scratch), text);
}

bool code_window_find(struct code_window *window, const char *text, bool is_backwards)
{
	scoped(outbuf_free) struct outbuf scratch = { 0 };
	size_t at = (size_t)cursor_line(window);

	for (size_t left = window->lines.count; left; left--) {
		at = next_in_ring(at, window->lines.count, is_backwards);

		struct code_line line = window->lines.items[at];

		if (row_holds(window, line.source, text, &scratch) ||
		    row_holds(window, line.instruction, text, &scratch)) {
			code_window_go_to(window, code_line_row(line));
			return true;
		}
	}
	return false;
}
