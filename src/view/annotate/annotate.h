/* What `dwell annotate` prints: for each function, its hottest lines and then its rows. */
#pragma once

#include "analysis/annotation/annotation.h"
#include "base/sink.h"
#include "view/report/options.h"

struct annotate_options {
	/* Its weight, event, filter, group, percent limit, counts, periods and full paths. */
	struct report_options report;
	struct annotation_options model;
	const char *symbol; /* NULL for every function, the hottest first */
	bool is_compact;    /* --stdio2 */
	bool shows_lines;   /* beside the instructions that have weight */
	bool shows_bytes;
	bool is_global; /* shares are of the recording, not of the function */
	bool by_hits;	/* and of counts, not of weights */
	bool skips_missing, skips_empty;
};

/* Reads the session's recording to its end. */
struct error *annotate_text(struct session *session, const struct annotate_options *options,
			    const struct sink *sink);
