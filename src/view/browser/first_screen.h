/* What the browser shows first, where the options leave that open. */
#pragma once

#include "view/browser/browser_state.h"

/* Reads the weighings, and sets the browser's weight and view. */
struct error *first_screen_read(struct browser *browser, const struct report_options *options);
