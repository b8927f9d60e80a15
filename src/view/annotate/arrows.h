/*
 * Jumps, as a grid of line-drawing characters to the left of some lines of code. It has a column
 * for each lane, and then one for the arrowheads, which counts as lane -1.
 */
#pragma once

#include "analysis/annotation/annotation.h"

struct jump_arrows {
	int height, lane_count;
	uint8_t *cells;
};

struct arrow_character {
	const char *fancy, *ascii;
	bool is_chosen;
};

struct jump_arrows jump_arrows_new(int height, int lane_count);
/* With a line for each row, and every jump that has a lane. */
struct jump_arrows jump_arrows_of(const struct annotation *annotation);
void jump_arrows_free(struct jump_arrows *arrows);
/* The lines may lie off the grid. An arrow that is chosen hides those that it crosses. */
void jump_arrows_add(struct jump_arrows *arrows, int from, int to, int lane, bool is_chosen);

struct arrow_character jump_arrows_at(const struct jump_arrows *arrows, int line, int lane);
/* A whole line of it; nothing if it has no lanes. */
void out_jump_arrows(struct outbuf *out, const struct jump_arrows *arrows, uint32_t line);
