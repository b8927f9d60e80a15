#include "view/browser/code_drawing.h"

#include "analysis/profile/tally_unit.h"
#include "view/annotate/arrows.h"
#include "view/annotate/words.h"
#include "view/browser/controls.h"
#include "view/report/words.h"

enum {
	SOURCE_PERCENT = 45,	/* of the width, side by side */
	PLACES_WIDTH = 48,	/* in their stead, where no source could be read */
	INSTRUCTION_WIDTH = 56, /* with its costs; what is left goes to lanes and source */
	COLUMNS_FOR_A_LANE = 5,
	SHARE_WIDTH = 8,
	AMOUNT_WIDTH = 13,
	SITE_WIDTH = 20,
	JUMP_COUNT_WIDTH = 4,
};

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
				tally_unit(window->weight->tallies.items[column]));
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
	struct jump_arrows arrows;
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
		const struct annotation_row *instruction = code_window_row(pen->window, row);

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

static int put_arrows(struct code_pen *pen, int x, int line)
{
	for (int lane = pen->arrows.lane_count - 1; pen->arrows.lane_count && lane >= -1; lane--) {
		struct arrow_character character = jump_arrows_at(&pen->arrows, line, lane);

		out_text(&pen->text, glyph(character.fancy, character.ascii));
		x = put(pen, x, character.is_chosen ? STYLE_HEADING : STYLE_PLAIN);
	}
	return x;
}

static int put_divider(struct code_pen *pen)
{
	out_text(&pen->text, glyph("┊", ":"));
	return put(pen, pen->source_width - 1, STYLE_PLAIN);
}

static void draw_line(struct code_pen *pen, struct code_line line, int from_top)
{
	const struct code_window *window = pen->window;
	uint32_t row = pen->source_width ? line.instruction : code_line_row(line);
	int x = 0;

	screen_fill(pen->y, style_of(pen, STYLE_PLAIN));
	if (pen->source_width && line.source != NO_ROW)
		put_row(pen,
			put_cost(pen, 0, 0, code_window_row(window, line.source)->costs->total) + 1,
			pen->source_width - 2, line.source, STYLE_PLAIN);
	if (pen->source_width)
		x = put_divider(pen);
	x = put_costs(pen, x, row == NO_ROW ? NULL : code_window_row(window, row)->costs);
	x = put_arrows(pen, x, from_top);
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

static void draw_summary(struct code_pen *pen, struct code_areas areas)
{
	const struct code_window *window = pen->window;

	for (int i = 0; i < areas.notes; i++, pen->y++) {
		out_text(&pen->text, "! ");
		out_name(&pen->text, window->annotation->notes.items[i]);
		put(pen, 0, STYLE_HEADING);
	}
	if (!areas.summary)
		return;
	out_cost_headings(&pen->text, window, 0);
	out_text(&pen->text, "  Hottest lines");
	put(pen, 0, STYLE_HEADING);
	pen->y++;
	for (int i = 0; i < areas.summary - 1; i++, pen->y++) {
		const struct annotation_line *line = &window->annotation->lines.items[i];

		out_hot_line(&pen->text, window, line);
		put(pen, 0, STYLE_PLAIN);
		put_column(pen, 0, 0, *line->costs);
	}
}

/* The jumps from and to the cursor are drawn even where there was no lane for them. */
static struct jump_arrows find_arrows(const struct code_window *window, struct code_areas areas,
				      int width)
{
	const struct annotation *annotation = window->annotation;
	enum shown_jumps shown = annotation->jumps.count ? window->display->jumps : JUMPS_NONE;
	int room = MAX((width - INSTRUCTION_WIDTH) / COLUMNS_FOR_A_LANE, 1);
	int lanes = shown == JUMPS_ALL ? MAX(MIN((int)annotation->lane_count, room), 1)
				       : shown == JUMPS_SELECTED;
	struct jump_arrows grid = jump_arrows_new(areas.code, lanes);
	bool is_at_jump = code_window_row(window, window->cursor)->kind == ROW_INSTRUCTION &&
			  code_window_row(window, window->cursor)->target_row != NO_ROW;

	vec_each(jump, &annotation->jumps) {
		bool is_chosen = (is_at_jump ? jump->from : jump->to) == window->cursor;

		if (lanes && (is_chosen || (shown == JUMPS_ALL && (int)jump->lane < lanes)))
			jump_arrows_add(&grid,
					(int)window->line_of_row.items[jump->from] - areas.top,
					(int)window->line_of_row.items[jump->to] - areas.top,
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
	const struct code_areas areas = code_window_arrange(window);
	int top = areas.top;
	int source_width = width_of_source(window);
	struct code_pen pen = { window, find_arrows(window, areas, screen_width() - source_width),
				source_width, position_width(window) };

	window->is_any_cut = false;
	screen_erase();
	draw_title(&pen);
	draw_summary(&pen, areas);
	draw_headings(&pen);
	for (int y = 0; y < MIN(areas.code, (int)window->lines.count - top); y++, pen.y++) {
		pen.is_selected = y == window->cursor_y;
		draw_line(&pen, window->lines.items[top + y], y);
	}
	jump_arrows_free(&pen.arrows);
	outbuf_free(&pen.text);
}
