/* The browser on live data. */
#pragma once

#include "view/top/feed.h"

/* Returns when the user leaves, or the feed is halted. screen_check() has passed. */
struct error *browse_live(struct feed *feed, const struct report_options *options, bool colour);
