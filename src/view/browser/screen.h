/* The terminal, through ncurses, whose macros stay out of every other file. There is one screen. */
#pragma once

#include "base/error.h"

/* A key that is none of these is its byte. */
enum press {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x100,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
	PRESS_NOTHING, /* just draw again, as after a resize */
	PRESS_HANGUP,  /* and so will every later one be */
};

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_BAR,
	STYLE_SELECTED,
	STYLE_WARM,
	STYLE_HOT,
};

/* Says why not, if standard output is no terminal that a browser can use. Changes nothing. */
struct error *screen_check(void);
/* Keys come from the controlling terminal, since standard input may be the recording. */
struct error *screen_open(bool colour);
void screen_close(void);
/* For a process that is about to end abruptly. Safe in a signal handler, and with no screen. */
void screen_rescue(void);

int screen_width(void);
int screen_height(void);
void screen_erase(void);
/* Blanks a whole line in this style. */
void screen_fill(int y, enum style style);
/* Draws the part of a UTF-8 text that is on the screen; `x` may be negative. Returns its end. */
int screen_put(int y, int x, const char *text, enum style style);
/* How many columns a text takes; and how many of its bytes fit in so many. */
int screen_measure(const char *text);
size_t screen_fit(const char *text, int width);

/*
 * Until the screen is closed, screen_read_key() also returns when `fd` is readable, with what
 * `hear` gives: PRESS_NOTHING or PRESS_HANGUP.
 */
void screen_wake_on(int fd, int (*hear)(void *self), void *self);
/* Shows what was drawn, and waits. */
int screen_read_key(void);
