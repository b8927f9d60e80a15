/* For the commands that open a browser on a terminal, and print text elsewhere. */
#pragma once

#include "cli/input.h"
#include "view/notices.h"

/*
 * `tui` comes as --tui, and leaves as the choice. Without --tui, whatever stands in the browser's
 * way just leaves text. `text_option` is one that was given and is about text; or NULL.
 */
struct error *browser_choose(const char *text_option, bool *tui);
/* As input_open(), with the warnings kept in `notices`, which this sets up even if it fails. */
struct error *browser_open_input(struct input_options *input, struct notices *notices,
				 struct session **session);
