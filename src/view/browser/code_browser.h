/*
 * The annotation of a function in the browser. Like a dialog, it has the keyboard until the user
 * comes back. It starts under the weight, event and thread of the view that it was opened from, and
 * never changes that view.
 */
#pragma once

#include "analysis/annotation/annotation.h"
#include "view/browser/window.h"

/* What an annotation is opened from. */
struct code_host {
	struct session *session;
	const weighing_list *weighings;
	const struct view *view;
	struct annotation_options options;
	/*
	 * For live data, or NULL. Called whenever screen_read_key() gives PRESS_NOTHING. True if the
	 * weighings have changed, which they may at no other time. Frames and threads must last.
	 */
	bool (*update)(void *self);
	void *self;
};

/* Opens the function that holds `frame`, or says in a dialog why it cannot. */
void code_browse(const struct code_host *host, const struct frame *frame);
/* Likewise that of the row or call under the cursor. Returns NULL, or a message for the status. */
const char *code_browse_selection(const struct code_host *host, struct browser_window *window);
