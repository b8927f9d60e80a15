/* The jumps that start, end or pass on the lines of a screen, as a grid of line-drawing characters.
 */
#pragma once

#include "analysis/annotation/annotation.h"

struct arrow_grid {
	int height, lane_count;
	uint8_t *cells;
};

/* A lane takes one column, and the arrowheads one more. */
struct arrow_grid arrows_new(int height, int lane_count);
void arrows_free(struct arrow_grid *grid);
/* The lines may lie off the grid. An arrow that is chosen hides those that it crosses. */
void arrows_add(struct arrow_grid *grid, int from, int to, int lane, bool is_chosen);
/* Draws one of its lines. Returns where that ended. */
int arrows_draw(const struct arrow_grid *grid, int line, int y, int x, bool is_selected);

/* `fancy` if the locale has such characters. */
const char *glyph(const char *fancy, const char *ascii);
