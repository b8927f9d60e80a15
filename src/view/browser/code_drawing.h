/* Draws a window of an annotation: its title, notes, hottest lines and code. */
#pragma once

#include "view/browser/code_window.h"

/* One of the annotation's hottest lines: its cost, place and text. */
void out_hot_line(struct outbuf *out, const struct code_window *window,
		  const struct annotation_line *line);

/* All but the last line. */
void code_window_draw(struct code_window *window);
