/* What counts say when set against each other: instructions per cycle, GHz, rates, miss ratios. */
#pragma once

#include "format/header.h"

enum {
	MOST_METRICS = 2 /* of one event */
};

enum metric_kind {
	METRIC_QUANTITY, /* GHz, CPUs or events a second */
	METRIC_RATIO,
	METRIC_PERCENT,
	METRIC_FINE_PERCENT,
};

struct metric {
	bool is_known; /* if not, what it needs was not counted, and the value is 0 */
	enum metric_kind kind;
	double value;
	const char *unit; /* static: "insn per cycle", "K/sec"; may be NULL if it is not known */
};

/* For each event of a recording, which other it is set against. Immutable. */
struct metric_plan;

struct metric_plan *metric_plan_new(const struct header *header);
void metric_plan_free(struct metric_plan *plan);

/*
 * `counts` has each event's count, by index, over one stretch of time in one place: not multiplied
 * by the event's scale, and NAN if there is none. `enabled` has for how long each could count, or
 * is NULL if that is the same for all. `elapsed` is the stretch in nanoseconds, or 0.
 * Returns how many metrics it gave. There is always a first, and only that can be unknown.
 */
size_t metrics_of_shares(const struct metric_plan *plan, const struct event *event,
			 const double *counts, const double *enabled, double elapsed,
			 struct metric metrics[MOST_METRICS]);

/* Of events that could all count for the same time. */
static inline size_t metrics_of(const struct metric_plan *plan, const struct event *event,
				const double *counts, double elapsed,
				struct metric metrics[MOST_METRICS])
{
	return metrics_of_shares(plan, event, counts, NULL, elapsed, metrics);
}
