/* `top --stdio`: a table at each refresh. */
#pragma once

#include "view/top/feed.h"

/* Returns when the feed has ended. Each kind of warning goes to `reporter` once. */
struct error *top_print(struct feed *feed, const struct report_options *options,
			const struct sink *sink, const struct reporter *reporter);
