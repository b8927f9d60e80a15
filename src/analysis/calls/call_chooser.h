/*
 * Finds the calls that the filter's options choose. It keeps every call of the chosen functions
 * until the pass ends, since a percentile is known only then.
 */
#pragma once

#include "model/consumer.h"

/*
 * The consumer sets `*choice`, which the caller then owns, as it finishes. Only then does it warn
 * `reporter`, of calls that are chosen but whose time is not kept.
 */
struct error *call_chooser_open(struct session *session, const struct filter_options *options,
				const struct reporter *reporter, struct chosen_calls **choice,
				struct consumer **consumer);
