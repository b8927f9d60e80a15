/*
 * A use for the time that the kernel takes to list its symbols, during which workers could only
 * wait. A second reading of the file looks up user frames alone and throws them away. That loads
 * the symbols, unwind rules and inline ranges that the pass is about to need, and nothing else.
 */
#pragma once

#include <stdatomic.h>

#include "format/recording.h"
#include "model/consumer.h"
#include "model/resolver_setup.h"

struct warm_up {
	const struct session *session; /* NULL if there is to be none */
	struct recording_options input;
	struct resolver_options resolving;
	bool walks_stacks; /* some consumer does, whatever it needs of the pipeline */
};

/*
 * Runs until `is_over` is set, on the thread that follows the recorded machine. `needs` has an
 * `enum need` for each event.
 */
void warm_up_run(const struct warm_up *warm_up, const uint8_t *needs, const atomic_bool *is_over);
