/*
 * The part of an annotation that is on the screen. The cursor is a row of the annotation, and the
 * lines are laid out again whenever the display or the terminal's width calls for other ones.
 */
#pragma once

#include "view/browser/code_lines.h"
#include "view/browser/code_weight.h"

/* Either may be NO_ROW. Only side by side does a line have both. */
struct code_line {
	uint32_t source, instruction;
};

enum code_layout {
	LAYOUT_INSTRUCTIONS,
	LAYOUT_INTERLEAVED,
	LAYOUT_SIDE_BY_SIDE,
};

/* Where the cursor is, in terms that hold for any annotation of the function. */
struct code_position {
	uint64_t offset;
	uint32_t rows_before; /* that instruction */
	int y;
};

struct code_window {
	const struct code_display *display;
	const struct code_weight *weight;
	struct annotation *annotation;
	const char *own_file; /* the function's source; or NULL */
	uint32_t cursor;
	int cursor_y;	 /* from the first line of code */
	int shift;	 /* how many columns of text are off to the left */
	bool is_any_cut; /* at the right, when it was last drawn */

	enum code_layout layout;
	VEC(struct code_line) lines;
	VEC(uint32_t) line_of_row; /* of a hidden row, that of the next instruction */
};

/* Takes over the annotation. One that replaces another of the function keeps the cursor's place. */
void code_window_show(struct code_window *window, struct annotation *annotation);
void code_window_free(struct code_window *window);

struct code_position code_window_position(const struct code_window *window);
void code_window_restore(struct code_window *window, struct code_position position);
/* It scrolls only if the row is out of sight. */
void code_window_go_to(struct code_window *window, uint32_t row);
/* False if it is no key that moves the cursor or scrolls. */
bool code_window_move(struct code_window *window, int key);
/* Goes to the next line that holds an escaped text, round the end if need be. False if none does.
 */
bool code_window_find(struct code_window *window, const char *text, bool is_backwards);

/* How many lines of the screen each part has; the summary's are with its heading. */
struct code_areas {
	int notes, summary, code;
	int top; /* the first of `lines` that is shown */
};

/* Fits the window to the display and the terminal, as they are now. */
struct code_areas code_window_arrange(struct code_window *window);

static inline const struct annotation_row *code_window_row(const struct code_window *window,
							   uint32_t row)
{
	return &window->annotation->rows.items[row];
}

static inline uint32_t code_line_row(struct code_line line)
{
	return line.instruction != NO_ROW ? line.instruction : line.source;
}
