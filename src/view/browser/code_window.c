#include "view/browser/code_window.h"

#include "view/annotate/words.h"
#include "view/browser/code_arrows.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/report/words.h"

enum {
	OTHER_LINES = 3, /* the title, the headings and the status */
	LEAST_CODE_LINES = 12,
	MOST_SUMMARY_LINES = 5,
	MOST_NOTES = 2,
	SIDE_BY_SIDE_FROM = 130, /* columns */
	SOURCE_PERCENT = 45,	 /* of those */
	PLACES_WIDTH = 48,	 /* in their stead, where no source could be read */
	INSTRUCTION_WIDTH = 56,	 /* with its costs; what is left goes to lanes and source */
	COLUMNS_FOR_A_LANE = 5,
	SHARE_WIDTH = 8,
	AMOUNT_WIDTH = 13,
	SITE_WIDTH = 20,
	JUMP_COUNT_WIDTH = 4,
	SHIFT_STEP = 16,
};

static const struct annotation_row *row_at(const struct code_window *window, uint32_t row)
{
	return &window->annotation->rows.items[row];
}

/* Layout */

static enum code_layout wanted_layout(const struct code_window *window)
{
	if (window->display->hides_source || !window->own_file)
		return LAYOUT_INSTRUCTIONS;
	return screen_width() >= SIDE_BY_SIDE_FROM ? LAYOUT_SIDE_BY_SIDE : LAYOUT_INTERLEAVED;
}

static uint32_t row_of(struct code_line line)
{
	return line.instruction != NO_ROW ? line.instruction : line.source;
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
		enum annotation_row_kind kind = row_at(window, row)->kind;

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
	window->cursor = row_of(window->lines.items[cursor_line(window)]);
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
static int find_top(struct code_window *window)
{
	int height = code_height(window);
	int top = cursor_line(window) - MAX(MIN(window->cursor_y, height - 1), 0);

	top = MAX(MIN(top, (int)window->lines.count - height), 0);
	window->cursor_y = cursor_line(window) - top;
	return top;
}

/* The cursor */

struct code_position code_window_position(const struct code_window *window)
{
	uint32_t row = window->cursor;

	while (row_at(window, row)->kind != ROW_INSTRUCTION)
		row++;
	return (struct code_position){ row_at(window, row)->offset, row - window->cursor,
				       window->cursor_y };
}

void code_window_restore(struct code_window *window, struct code_position position)
{
	for (uint32_t row = 0; row < window->annotation->rows.count; row++)
		if (row_at(window, row)->kind == ROW_INSTRUCTION &&
		    row_at(window, row)->offset <= position.offset)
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

	window->cursor = row_of(window->lines.items[line]);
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
	window->cursor = row_of(window->lines.items[line]);
	return true;
}

static bool row_holds(const struct code_window *window, uint32_t row, const char *text,
		      struct outbuf *scratch)
{
	if (row == NO_ROW)
		return false;
	scratch->size = 0;
	if (row_at(window, row)->kind == ROW_INSTRUCTION) {
		out_row_position(scratch, row_at(window, row), window->display);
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
			code_window_go_to(window, row_of(line));
			return true;
		}
	}
	return false;
}

/* Costs */

static uint64_t whole_of(const struct code_window *window, size_t column)
{
	return window->display->is_global ? window->weight->tallies.items[column]->total.weight
					  : window->annotation->costs[column].total.weight;
}

static int cost_width(const struct code_window *window)
{
	return window->display->value == GRAPH_PERIOD ? AMOUNT_WIDTH : SHARE_WIDTH;
}

static bool has_under(const struct code_window *window, size_t column)
{
	return window->annotation->costs[column].under.weight;
}

/* Nothing shows as blank. */
static void out_cost(struct outbuf *out, const struct code_window *window, size_t column,
		     struct amount amount)
{
	size_t start = out->size;

	out_char(out, ' ');
	if (amount.weight || amount.count)
		out_graph_value(out, amount, whole_of(window, column), window->display->value,
				window->weight->tallies.items[column]->weight->unit);
	out_pad(out, start, cost_width(window));
}

void out_hot_line(struct outbuf *out, const struct code_window *window,
		  const struct annotation_line *line)
{
	out_cost(out, window, 0, line->costs->self);
	if (has_under(window, 0))
		out_cost(out, window, 0, line->costs->under);
	out_text(out, "  ");

	size_t start = out->size;

	out_source_place(out, &line->site, window->display->shows_paths);
	out_repeat(out, ' ', MAX(SITE_WIDTH - screen_measure(outbuf_string(out) + start), 2));
	if (line->is_inlined) {
		out_text(out, "[in ");
		out_name(out, line->site.function ?: "an inlined call");
		out_text(out, "] ");
	}
	out_source_text(out, line->text);
}

/* Drawing */

/* What one drawing of the code shares. */
struct code_pen {
	struct code_window *window;
	struct arrow_grid arrows;
	int source_width; /* 0 unless side by side */
	int position_width;
	int y;
	bool is_selected;
	struct outbuf text;
};

static enum style style_of(const struct code_pen *pen, enum style usual)
{
	return pen->is_selected ? STYLE_SELECTED : usual;
}

/* Draws the pen's text and empties it. Returns where it ended. */
static int put(struct code_pen *pen, int x, enum style style)
{
	x = screen_put(pen->y, x, outbuf_string(&pen->text), style_of(pen, style));
	pen->text.size = 0;
	return x;
}

static int put_cost(struct code_pen *pen, int x, size_t column, struct amount amount)
{
	out_cost(&pen->text, pen->window, column, amount);
	return put(pen, x,
		   style_of_share(percent_of(amount.weight, whole_of(pen->window, column))));
}

static int put_column(struct code_pen *pen, int x, size_t column, struct code_cost cost)
{
	x = put_cost(pen, x, column, cost.self);
	return has_under(pen->window, column) ? put_cost(pen, x, column, cost.under) : x;
}

/* `costs` may be NULL. */
static int put_costs(struct code_pen *pen, int x, const struct code_cost *costs)
{
	for (size_t i = 0; i < pen->window->annotation->column_count; i++)
		x = put_column(pen, x, i, costs ? costs[i] : (struct code_cost){ 0 });
	return x + 1;
}

/* As far as it lies between the sideways scroll and `end`. */
static void put_row(struct code_pen *pen, int x, int end, uint32_t row, enum style style)
{
	struct code_window *window = pen->window;

	out_code_row(&pen->text, window->annotation, row, window->own_file, window->display);

	const char *whole = outbuf_string(&pen->text);
	size_t first = screen_fit(whole, window->shift);
	size_t length = screen_fit(whole + first, end - x);

	window->is_any_cut |= first + length < pen->text.size;
	memmove(pen->text.data, whole + first, length);
	pen->text.size = length;
	put(pen, x, style);
}

static int put_position(struct code_pen *pen, int x, uint32_t row)
{
	const struct code_display *display = pen->window->display;

	if (row != NO_ROW) {
		const struct annotation_row *instruction = row_at(pen->window, row);

		if (display->counts_jumps && instruction->jumps_here)
			out_printf(&pen->text, "%*" PRIu32, JUMP_COUNT_WIDTH - 1,
				   instruction->jumps_here);
		put(pen, x, STYLE_HEADING);
		out_row_position(&pen->text, instruction, display);
		out_char(&pen->text, ':');
	}
	out_pad(&pen->text, 0, pen->position_width);
	return put(pen, x + (display->counts_jumps ? JUMP_COUNT_WIDTH : 0), STYLE_PLAIN) + 1;
}

static int put_divider(struct code_pen *pen)
{
	out_text(&pen->text, glyph("┊", ":"));
	return put(pen, pen->source_width - 1, STYLE_PLAIN);
}

static void draw_line(struct code_pen *pen, struct code_line line, int from_top)
{
	const struct code_window *window = pen->window;
	uint32_t row = pen->source_width ? line.instruction : row_of(line);
	int x = 0;

	screen_fill(pen->y, style_of(pen, STYLE_PLAIN));
	if (pen->source_width && line.source != NO_ROW)
		put_row(pen, put_cost(pen, 0, 0, row_at(window, line.source)->costs->total) + 1,
			pen->source_width - 2, line.source, STYLE_PLAIN);
	if (pen->source_width)
		x = put_divider(pen);
	x = put_costs(pen, x, row == NO_ROW ? NULL : row_at(window, row)->costs);
	x = arrows_draw(&pen->arrows, from_top, pen->y, x, pen->is_selected);
	if (line.instruction != NO_ROW)
		put_row(pen, put_position(pen, x, row), screen_width(), row, STYLE_PLAIN);
	else if (row != NO_ROW)
		put_row(pen, x, screen_width(), row, STYLE_HEADING);
}

static void out_cost_headings(struct outbuf *out, const struct code_window *window, size_t column)
{
	out_printf(out, "%*s", cost_width(window), "Self");
	if (has_under(window, column))
		out_printf(out, "%*s", cost_width(window), "Under");
}

static void draw_headings(struct code_pen *pen)
{
	const struct code_window *window = pen->window;
	int x = 0, width = cost_width(window);

	if (pen->source_width) {
		out_printf(&pen->text, "%*s  Source", width, "Total");
		put(pen, 0, STYLE_HEADING);
		x = put_divider(pen);
	}
	for (size_t i = 0; i < window->annotation->column_count; i++)
		out_cost_headings(&pen->text, window, i);
	out_text(&pen->text, window->layout == LAYOUT_INTERLEAVED ? "  Source and instructions"
								  : "  Instructions");
	put(pen, x, STYLE_HEADING);
	pen->y++;
}

static void draw_title(struct code_pen *pen)
{
	const struct annotation *annotation = pen->window->annotation;
	const struct tally *tally = pen->window->weight->tallies.items[0];

	screen_fill(0, STYLE_BAR);
	out_name(&pen->text, annotation->name);
	out_text(&pen->text, " in ");
	out_name(&pen->text, annotation->frame->module);

	int end = put(pen, 0, STYLE_BAR);

	out_printf(&pen->text, "  %.2f%% of ",
		   percent_of(annotation->costs->total.weight, tally->total.weight));
	out_code_weight(&pen->text, pen->window->weight);

	/* A long name gives way, but keeps half of the line. */
	int wanted = screen_width() - screen_measure(outbuf_string(&pen->text));

	put(pen, MAX(wanted, MIN(end, screen_width() / 2)), STYLE_BAR);
	pen->y++;
}

static void draw_summary(struct code_pen *pen)
{
	const struct code_window *window = pen->window;

	for (int i = 0; i < note_count(window); i++, pen->y++) {
		out_text(&pen->text, "! ");
		out_name(&pen->text, window->annotation->notes.items[i]);
		put(pen, 0, STYLE_HEADING);
	}
	if (!summary_height(window))
		return;
	out_cost_headings(&pen->text, window, 0);
	out_text(&pen->text, "  Hottest lines");
	put(pen, 0, STYLE_HEADING);
	pen->y++;
	for (int i = 0; i < summary_height(window) - 1; i++, pen->y++) {
		const struct annotation_line *line = &window->annotation->lines.items[i];

		out_hot_line(&pen->text, window, line);
		put(pen, 0, STYLE_PLAIN);
		put_column(pen, 0, 0, *line->costs);
	}
}

/* The jumps from and to the cursor are drawn even where there was no lane for them. */
static struct arrow_grid find_arrows(const struct code_window *window, int top, int width)
{
	const struct annotation *annotation = window->annotation;
	enum shown_jumps shown = annotation->jumps.count ? window->display->jumps : JUMPS_NONE;
	int room = MAX((width - INSTRUCTION_WIDTH) / COLUMNS_FOR_A_LANE, 1);
	int lanes = shown == JUMPS_ALL ? MAX(MIN((int)annotation->lane_count, room), 1)
				       : shown == JUMPS_SELECTED;
	struct arrow_grid grid = arrows_new(code_height(window), lanes);
	bool is_at_jump = row_at(window, window->cursor)->kind == ROW_INSTRUCTION &&
			  row_at(window, window->cursor)->target_row != NO_ROW;

	vec_each(jump, &annotation->jumps) {
		bool is_chosen = (is_at_jump ? jump->from : jump->to) == window->cursor;

		if (lanes && (is_chosen || (shown == JUMPS_ALL && (int)jump->lane < lanes)))
			arrows_add(&grid, (int)window->line_of_row.items[jump->from] - top,
				   (int)window->line_of_row.items[jump->to] - top,
				   MIN((int)jump->lane, lanes - 1), is_chosen);
	}
	return grid;
}

static int position_width(const struct code_window *window)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_row_position(&text, &vec_last(&window->annotation->rows), window->display);
	return (int)text.size + 2;
}

static int width_of_source(const struct code_window *window)
{
	if (window->layout != LAYOUT_SIDE_BY_SIDE)
		return 0;
	vec_each(row, &window->annotation->rows)
		if (row->kind == ROW_SOURCE && *row->text)
			return screen_width() * SOURCE_PERCENT / 100;
	return cost_width(window) + PLACES_WIDTH;
}

void code_window_draw(struct code_window *window)
{
	lay_out(window);

	int top = find_top(window);
	int source_width = width_of_source(window);
	struct code_pen pen = { window, find_arrows(window, top, screen_width() - source_width),
				source_width, position_width(window) };

	window->is_any_cut = false;
	screen_erase();
	draw_title(&pen);
	draw_summary(&pen);
	draw_headings(&pen);
	for (int y = 0; y < MIN(code_height(window), (int)window->lines.count - top);
	     y++, pen.y++) {
		pen.is_selected = y == window->cursor_y;
		draw_line(&pen, window->lines.items[top + y], y);
	}
	arrows_free(&pen.arrows);
	outbuf_free(&pen.text);
}
