/* What the keys act on: for browser.c, and for live_browser.c, which adds some and refreshes it. */
#pragma once

#include "view/browser/follow_data.h"
#include "view/browser/window.h"
#include "view/notices.h"

struct browser;

struct browser_key {
	const char *label, *help;
	void (*act)(struct browser *browser, int key); /* NULL for the window's own keys */
	int keys[3];
};

/* What a browser of live data adds. */
struct browser_extension {
	const struct browser_key *keys; /* which go before the usual ones; ended by no label */
	/* Appends the start of the status. */
	void (*describe)(const struct browser *browser, struct outbuf *out);
	/* After each key, and each wake of the screen. It may replace the session. */
	void (*refresh)(struct browser *browser);
};

struct browser {
	struct session *session;
	const struct notices *notices;
	const struct browser_extension *extension; /* or NULL */
	weighing_list weighings;
	struct follow_data follow; /* empty for live data */
	size_t weighing;
	struct view view;
	struct outbuf search;
	size_t row_before_search; /* where the cursor was */
	struct browser_window window;
	const char *message; /* in place of the status, until the next key */
	bool is_done;
};

void browser_free(struct browser *browser);
/* Once there are weighings and a screen. Returns when the user leaves. */
void browser_run(struct browser *browser);
/* After a change of the view. The cursor stays on its row, if the table still has that. */
void browser_rebuild(struct browser *browser);
void browser_start_at_top(struct browser *browser);
/* For dialog_ask(). */
void browser_draw(void *browser);
