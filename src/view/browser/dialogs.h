/* Each of these takes over the keyboard until it is answered. All their text is escaped already. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

/* How many lines a key moves by, given those of a page; INT_MAX to the end; or 0. */
int distance_of_key(int key, int page);
bool asks_for_help(int key);

/* The lines between a title and a status. */
int page_height(void);
void draw_title(const char *title);
/* The last line. The hint goes at its right, if there is room. */
void draw_status(const char *status, const char *hint);

/* Lines, each ended by a newline, wrapped to fit. */
void dialog_show(const char *title, const char *text);
/* The index of the line that was chosen, or -1. */
int dialog_choose(const char *title, const char *text);
/* Asks on the last line, over what `draw` draws. False if the user gave up. */
bool dialog_ask(const char *question, struct outbuf *answer, void (*draw)(void *self), void *self);
