#include "view/browser/code_arrows.h"

#include <wchar.h>

#include "view/browser/screen.h"

/* What a cell holds. */
enum {
	UP = 1 << 0,
	DOWN = 1 << 1,
	LEFT = 1 << 2,
	RIGHT = 1 << 3,
	HEAD = 1 << 4,
	CHOSEN = 1 << 5,
};

const char *glyph(const char *fancy, const char *ascii)
{
	return wcwidth(L'│') == 1 ? fancy : ascii;
}

struct arrow_grid arrows_new(int height, int lane_count)
{
	return (struct arrow_grid){ height, lane_count,
				    xcalloc((size_t)height, (size_t)lane_count + 1) };
}

void arrows_free(struct arrow_grid *grid)
{
	free(grid->cells);
}

/* Lane -1 is that of the arrowheads. */
static uint8_t *cell_at(const struct arrow_grid *grid, int line, int lane)
{
	return &grid->cells[line * (grid->lane_count + 1) + lane + 1];
}

static void mark(struct arrow_grid *grid, int line, int lane, unsigned strokes)
{
	if (line < 0 || line >= grid->height)
		return;

	uint8_t *cell = cell_at(grid, line, lane);

	if ((strokes & CHOSEN) > (*cell & CHOSEN))
		*cell = CHOSEN;
	if ((strokes & CHOSEN) == (*cell & CHOSEN))
		*cell |= strokes;
}

void arrows_add(struct arrow_grid *grid, int from, int to, int lane, bool is_chosen)
{
	int first = MIN(from, to), last = MAX(from, to);
	unsigned chosen = is_chosen ? CHOSEN : 0;

	for (int line = MAX(first, 0); line <= MIN(last, grid->height - 1); line++)
		mark(grid, line, lane,
		     chosen | (line > first ? UP : 0) | (line < last ? DOWN : 0) |
			     (line == first || line == last ? RIGHT : 0));
	for (int inner = -1; inner < lane; inner++) {
		mark(grid, from, inner, chosen | LEFT | RIGHT);
		mark(grid, to, inner, chosen | LEFT | RIGHT | (inner < 0 ? HEAD : 0));
	}
}

/* A chosen arrow differs in shape, so that it shows with no colour too. */
static const char *glyph_of(unsigned cell)
{
	bool is_chosen = cell & CHOSEN;

	if (cell & HEAD)
		return glyph(is_chosen ? "▶" : ">", ">");
	switch (cell & ~CHOSEN) {
	case 0:
		return " ";
	case UP | DOWN:
		return is_chosen ? glyph("┃", "#") : glyph("│", "|");
	case DOWN | RIGHT:
		return glyph(is_chosen ? "┏" : "┌", ",");
	case UP | RIGHT:
		return glyph(is_chosen ? "┗" : "└", "`");
	case UP | DOWN | RIGHT:
		return glyph("├", "+");
	case DOWN | LEFT | RIGHT:
		return glyph("┬", "+");
	case UP | LEFT | RIGHT:
		return glyph("┴", "+");
	case UP | DOWN | LEFT | RIGHT:
		return glyph("┼", "+");
	default:
		return is_chosen ? glyph("━", "=") : glyph("─", "-");
	}
}

int arrows_draw(const struct arrow_grid *grid, int line, int y, int x, bool is_selected)
{
	for (int lane = grid->lane_count - 1; grid->lane_count && lane >= -1; lane--) {
		unsigned cell = *cell_at(grid, line, lane);

		x = screen_put(y, x, glyph_of(cell),
			       is_selected     ? STYLE_SELECTED
			       : cell & CHOSEN ? STYLE_HEADING
					       : STYLE_PLAIN);
	}
	return x;
}
