/* An earlier pass, for the filters that must know every timed call before the first span comes. */
#pragma once

#include "pipeline/pipeline.h"

/* `recording` was opened with these options, and with `stores_pipe`. The caller frees `*choice`. */
struct error *call_pass_run(const struct pipeline_options *options,
			    const struct recording *recording, struct chosen_calls **choice);
/* The session of such a pass. It names no address, and leaves any gaps to the later one. */
struct error *early_pass_open(const struct pipeline_options *options,
			      const struct recording *recording, struct session **session);
