/* --total-cycles: the blocks of code between recorded branches, by the cycles that they took. */
#pragma once

#include "base/sink.h"
#include "view/report/options.h"

/* The options' weight is block_cycles_weight. Reads the session's recording to its end. */
struct error *report_blocks(struct session *session, const struct report_options *options,
			    const struct sink *sink);
