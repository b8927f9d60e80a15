/* A comparison as text, in perf's layout. */
#pragma once

#include "view/diff/comparison.h"

/* `baseline` gives the keys and the unit. Flushes `out` to the sink as it fills. */
struct error *grid_print(const struct comparison *comparison, const struct reading *baseline,
			 const struct sink *sink, struct outbuf *out);
