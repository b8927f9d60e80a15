/*
 * The annotation of a function in the browser. Like a dialog, it has the keyboard until the user
 * comes back. It starts under the weight, event and thread of the view that it was opened from, and
 * never changes that view.
 */
#pragma once

#include "view/annotate/annotate.h"
#include "view/browser/window.h"

/* What an annotation is opened from. */
struct code_host {
	struct session *session;
	const weighing_list *weighings;
	const struct view *view;
};

/* Opens the row or call under the cursor. Returns NULL, or a message for the status. */
const char *code_browse_selection(const struct code_host *host, struct browser_window *window);

struct code_weight;

/* Opens the function that holds `frame`. The weight stays as the user leaves it. */
struct error *code_browse_or_fail(struct code_weight *weight, const struct frame *frame);
/* Likewise, but a dialog says why it cannot. */
void code_browse(struct code_weight *weight, const struct frame *frame);
/* Sets from the command line what keys can change later. */
void code_display_start(const struct annotate_options *options);
