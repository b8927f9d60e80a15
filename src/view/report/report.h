/* What `dwell report` prints. Each of these reads the session's recording to its end. */
#pragma once

#include "base/sink.h"
#include "view/report/options.h"

/* A table for each event or group, with a call graph under each row. */
struct error *report_tables(struct session *session, const struct report_options *options,
			    const struct sink *sink);
/* A line for each distinct stack: "comm;root;...;leaf weight". */
struct error *report_folded(struct session *session, const struct report_options *options,
			    const struct sink *sink);
/* How many records of each type there are, in all and for each event. */
struct error *report_stats(struct session *session, const struct report_options *options,
			   const struct sink *sink);
