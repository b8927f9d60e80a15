/* An earlier pass that turns --switch-on and --switch-off into times, so any order will do later.
 */
#pragma once

#include "pipeline/pipeline.h"

/* `recording` was opened with these options, and with `stores_pipe`. Narrows the filter. */
struct error *switch_pass_run(const struct pipeline_options *options,
			      const struct recording *recording, struct filter *filter);
