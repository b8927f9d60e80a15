/* The part of an outline that is on the screen, between a title and a line of status. */
#pragma once

#include "view/browser/outline.h"

struct browser_window {
	struct listing *listing;
	struct outline *outline;
	struct outline_line cursor;
	int cursor_y;	/* from the first line of the table */
	bool has_moved; /* until then, the cursor stays at the top and not on its row */
	int shift;	/* how many columns are off to the left */
};

/* Takes over the listing, and frees the one before. `row` is where the cursor goes. */
void window_show(struct browser_window *window, struct listing *listing, size_t row);
/* Likewise for newer data: what was unfolded stays so, and the cursor stays on its line. */
void window_update(struct browser_window *window, struct listing *listing);
void window_free(struct browser_window *window);

/* The index of the row that the cursor is on or under; 0 if there is none. */
size_t window_row(const struct browser_window *window);
/* The function of the cursor's row or call; or NULL. */
const struct code_place *window_place(struct browser_window *window);
/* How many lines of the table fit. */
int window_height(void);

/* False if it is no key that moves the cursor or scrolls. */
bool window_move(struct browser_window *window, int key);
/* All but the last line. */
void window_draw(struct browser_window *window);
