/* What counts say when set against each other: instructions per cycle, GHz, rates, miss ratios. */
#pragma once

#include "analysis/counters/metric_formulas.h"
#include "format/header.h"

enum {
	MOST_METRICS = 2 /* of one event */
};

struct metric {
	bool is_known; /* if not, what it needs was not counted, and the value is 0 */
	enum metric_kind kind;
	double value;
	const char *unit;  /* static: "insn per cycle", "K/sec"; may be NULL if it is not known */
	bool is_asked_for; /* by name; it has its unit even if it is not known */
	bool is_rate;	   /* its unit changes with its size */
	double per_second; /* of a rate */
};

static inline bool metric_is_percent(const struct metric *metric)
{
	return metric->kind >= METRIC_PERCENT && metric->kind <= METRIC_COARSE_PERCENT;
}

/* For each event of a recording, which other it is set against. Immutable. */
struct metric_plan;

/* Metrics that are asked for, in a list of names with commas, take the place of the usual ones. */
struct metric_plan *metric_plan_with(const struct header *header, const char *names);

static inline struct metric_plan *metric_plan_new(const struct header *header)
{
	return metric_plan_with(header, "");
}

void metric_plan_free(struct metric_plan *plan);

/*
 * `counts` has each event's count, by index, over one stretch of time in one place: not multiplied
 * by the event's scale, and NAN if there is none. `enabled` has for how long each could count, or
 * is NULL if that is the same for all. `elapsed` is the stretch in nanoseconds, or 0.
 * Returns how many metrics it gave. There is always a first. A second is known or was asked for.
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
