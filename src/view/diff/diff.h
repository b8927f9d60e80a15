/* What `dwell diff` prints: the same table for several recordings, side by side. */
#pragma once

#include "base/sink.h"
#include "view/report/reading.h"

enum diff_method {
	DIFF_DELTA_ABS,
	DIFF_DELTA,
	DIFF_RATIO,
	DIFF_WEIGHTED
};

struct diff_computation {
	enum diff_method method;
	uint64_t base_factor, factor; /* of DIFF_WEIGHTED */
};

struct diff_options {
	struct report_options report; /* what it says of weights, keys, filters and separators */
	struct diff_computation computation;
	unsigned order; /* the recording whose column sorts the rows; 0 is the baseline */
	bool baseline_only, shows_formula;
};

/* Applies the argument of -c, such as "wdiff:1,2". */
struct error *diff_computation_parse(const char *text, struct diff_computation *computation);

/* The tally of the event with the same name or else, as for cycles:P and cycles, the same kind. */
const struct tally *diff_counterpart(const struct tally *wanted, const struct reading *baseline,
				     const struct reading *reading);
/* Warns of the events that only one of the two has, and fails if they have none in common. */
struct error *diff_check_events(const struct reading *baseline, const struct reading *other);

/* The first session is the baseline. Reads each recording to its end. */
struct error *diff_tables(struct session *const *sessions, size_t count,
			  const struct diff_options *options, const struct sink *sink);
