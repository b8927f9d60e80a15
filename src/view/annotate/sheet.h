/* One function's annotation as text, in either of perf's layouts. */
#pragma once

#include "view/annotate/annotate.h"

struct annotation_sheet {
	const struct annotate_options *options;
	const struct annotation *annotation;
	const struct tally *const *tallies; /* by column */
	bool has_colour;
	struct outbuf *out;
};

void sheet_print(const struct annotation_sheet *sheet);
