#include "view/browser/window.h"

#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/report/title.h"
#include "view/report/words.h"

enum {
	TABLE_TOP = 2,	 /* under the title and the headings */
	OTHER_LINES = 3, /* those two, and the status */
	MARK_WIDTH = 2,
	GAP = 2,
	INDENT = 2,
	SHIFT_STEP = 16,
	ROWS_MEASURED = 100,
	LEAST_FUNCTION_ROOM = 18,
};

/* What one drawing of the table shares. */
struct screen_pen {
	struct browser_window *window;
	int left; /* where lines start: 0, or off the screen */
	int y;
	bool is_selected;
	int gap;
	VEC(const struct report_column *) columns; /* from left to right */
	struct outbuf text;
};

void window_free(struct browser_window *window)
{
	outline_free(window->outline);
	listing_free(window->listing);
}

/* One long name far down should not push every row's function off the screen. */
static void fit_keys(const struct listing *listing)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	vec_each(column, &listing->columns->list) {
		if (!column->key || column->is_fixed)
			continue;
		column->width = screen_measure(column->heading);
		for (size_t i = 0; i < MIN(listing->rows.count, ROWS_MEASURED); i++) {
			text.size = 0;
			columns_print_cell(listing->columns, column, listing->rows.items[i], &text);

			int width = screen_measure(outbuf_string(&text));

			column->width = MAX(column->width, width);
		}
	}
}

void window_show(struct browser_window *window, struct listing *listing, size_t row)
{
	window_free(window);
	fit_keys(listing);
	window->listing = listing;
	window->outline = outline_new(listing);
	window->cursor = outline_row(window->outline, row);
	window->shift = 0;
}

size_t window_row(const struct browser_window *window)
{
	struct item *item = window->cursor.item;

	return item ? (size_t)(item_top(item) - window->outline->root.children) : 0;
}

const struct code_place *window_place(struct browser_window *window)
{
	const struct item *item = window->cursor.item;
	const struct code_place *place =
		item && item->level ? outline_place(window->outline, window->cursor) : NULL;

	for (size_t i = 0; item && !place && i < window->listing->table->options.keys->count; i++)
		place = item->row->cells[i].place;
	return place;
}

void window_update(struct browser_window *window, struct listing *listing)
{
	struct browser_window before = *window;
	const struct item *row = before.cursor.item ? item_top(before.cursor.item) : NULL;
	size_t place = window_row(&before);

	window->listing = NULL;
	window->outline = NULL;
	window_show(window, listing, place < listing->rows.count ? place : 0);
	window->shift = before.shift;

	struct outline_line same =
		outline_copy_folds(window->outline, before.outline, before.cursor);

	if (row && same.item && (window->has_moved || row->is_unfolded)) {
		window->cursor = same;
		window->cursor_y +=
			(int)(item_top(same.item) - window->outline->root.children) - (int)place;
	}
	window_free(&before);
}

int window_height(void)
{
	return MAX(screen_height() - OTHER_LINES, 1);
}

bool window_move(struct browser_window *window, int key)
{
	int distance = distance_of_key(key, window_height());

	if (key == PRESS_LEFT)
		window->shift = MAX(window->shift - SHIFT_STEP, 0);
	else if (key == PRESS_RIGHT)
		window->shift += SHIFT_STEP;
	else if (key == PRESS_HOME)
		window->cursor = outline_row(window->outline, 0);
	else if (key == PRESS_END)
		window->cursor = outline_last(window->outline);
	else if (key == PRESS_UP || key == PRESS_DOWN)
		window->cursor_y += outline_move(window->outline, &window->cursor, distance);
	else if (distance)
		outline_move(window->outline, &window->cursor, distance);
	else
		return false;
	window->has_moved = key != PRESS_HOME;
	return true;
}

/* The cursor keeps its place on the screen, unless that would leave room unused. */
static struct outline_line find_top(struct browser_window *window)
{
	struct outline_line top = window->cursor, bottom = window->cursor;
	int last = window_height() - 1, y = MAX(MIN(window->cursor_y, last), 0);

	y = last - outline_move(window->outline, &bottom, last - y);
	window->cursor_y = -outline_move(window->outline, &top, -y);
	return top;
}

static int start_of_column(const struct screen_pen *pen, size_t place)
{
	int x = MARK_WIDTH;

	for (size_t i = 0; i < place; i++)
		x += pen->columns.items[i]->width + pen->gap;
	return x;
}

/* A weight's usual keys end with the function. It is the answer, so it must be on the screen. */
static void arrange_columns(struct screen_pen *pen)
{
	const struct listing *listing = pen->window->listing;

	pen->gap = GAP;
	vec_each(column, &listing->columns->list)
		vec_push(&pen->columns, column);
	if (listing->options.sort || listing->options.fields || !pen->columns.count)
		return;

	const struct report_column **columns = pen->columns.items;
	size_t at = pen->columns.count - 1;
	const struct report_column *function = columns[at];
	int latest_start = screen_width() - MIN(function->width, LEAST_FUNCTION_ROOM);

	if (!function->key || !(key_is_of_frame(function->key) || key_is_of_stack(function->key)) ||
	    start_of_column(pen, at) <= latest_start)
		return;
	pen->gap = 1;
	for (; at && columns[at - 1]->key && start_of_column(pen, at) > latest_start; at--) {
		columns[at] = columns[at - 1];
		columns[at - 1] = function;
	}
}

static enum style style_of(const struct screen_pen *pen, double share)
{
	return pen->is_selected ? STYLE_SELECTED : style_of_share(share);
}

/* Draws the pen's text and empties it. Returns where it ended. */
static int put(struct screen_pen *pen, int x, enum style style)
{
	x = screen_put(pen->y, x, outbuf_string(&pen->text), style);
	pen->text.size = 0;
	return x;
}

/* A text that is too wide moves the rest of its line along. */
static int put_cell(struct screen_pen *pen, int x, const struct report_column *column,
		    enum style style)
{
	const char *text = outbuf_string(&pen->text);
	int spare = column_is_right_aligned(column) ? column->width - screen_measure(text) : 0;

	int end = put(pen, x + MAX(spare, 0), style);

	return column == vec_last(&pen->columns) ? end : MAX(end, x + column->width) + pen->gap;
}

static void draw_headings(struct screen_pen *pen)
{
	int x = pen->left + MARK_WIDTH;

	vec_each(column, &pen->columns) {
		out_name(&pen->text, (*column)->heading);
		x = put_cell(pen, x, *column, STYLE_HEADING);
	}
}

static int draw_row(struct screen_pen *pen, int x, const struct row *row)
{
	const struct report_columns *columns = pen->window->listing->columns;

	vec_each(column, &pen->columns) {
		double share = columns_print_cell(columns, *column, row, &pen->text);

		if (!pen->left && *outbuf_string(&pen->text) == '/')
			fit_path(&pen->text, 0, x);
		x = put_cell(pen, x, *column, style_of(pen, share));
	}
	return x;
}

static int draw_call(struct screen_pen *pen, int x, struct outline_line line)
{
	const struct listing *listing = pen->window->listing;
	const struct item *item = line.item;

	if (!line.call) {
		out_graph_value(&pen->text, item->node->total, item->whole,
				listing->options.graph.value, listing->columns->period_unit);
		x = put(pen, x, style_of(pen, percent_of(item->node->total.weight, item->whole))) +
		    1;
	}
	out_call(&pen->text, outline_place(pen->window->outline, line),
		 call_forest_entry(pen->window->outline->forest, item->node));
	return put(pen, x, style_of(pen, 0));
}

static int indent_of(struct outline_line line)
{
	return line.item ? INDENT * (int)line.item->level : 0;
}

/* Returns where it ended. */
static int draw_line(struct screen_pen *pen, struct outline_line line)
{
	int x = pen->left + indent_of(line);

	screen_fill(pen->y, style_of(pen, 0));
	if (!line.call && outline_can_fold(pen->window->outline, line.item))
		screen_put(pen->y, x, line.item->is_unfolded ? "-" : "+", style_of(pen, 0));
	x += MARK_WIDTH;
	return line.item->level ? draw_call(pen, x, line) : draw_row(pen, x, line.item->row);
}

/* A deep call would be out of sight, so the table slides to follow the cursor. */
static int slide_for(struct outline_line cursor)
{
	int excess = indent_of(cursor) - screen_width() / 2;

	return excess > 0 ? roundup(excess, SHIFT_STEP) : 0;
}

/* Returns where the longest line ended. */
static int draw_table(struct screen_pen *pen)
{
	struct browser_window *window = pen->window;
	struct outline_line line = find_top(window);
	int end = 0;

	if (!line.item)
		screen_put(TABLE_TOP, MARK_WIDTH, "No rows", STYLE_PLAIN);
	for (int y = 0; line.item && y < window_height(); y++) {
		pen->y = TABLE_TOP + y;
		pen->is_selected = y == window->cursor_y;

		int own_end = draw_line(pen, line);

		end = MAX(end, own_end);
		if (!outline_move(window->outline, &line, 1))
			break;
	}
	return end;
}

void window_draw(struct browser_window *window)
{
	struct screen_pen pen = { window, -window->shift - slide_for(window->cursor) };

	arrange_columns(&pen);
	screen_erase();
	out_title(&pen.text, window->listing->table, window->listing->options.filter, true);
	draw_title(outbuf_string(&pen.text));
	pen.text.size = 0;
	pen.y++;
	draw_headings(&pen);

	int end = draw_table(&pen);

	outbuf_free(&pen.text);
	vec_free(&pen.columns);
	/* Scrolling stops once the longest line has ended. */
	if (window->shift && end + SHIFT_STEP <= screen_width()) {
		window->shift =
			MAX(window->shift - (screen_width() - end) / SHIFT_STEP * SHIFT_STEP, 0);
		window_draw(window);
	}
}
