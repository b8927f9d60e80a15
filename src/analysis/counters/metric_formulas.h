/*
 * The metrics that `stat -M` takes by name. Each is one sum of counts over another, and names its
 * events by role, so that it holds for any privilege level, cgroup or kind of core.
 */
#pragma once

#include "format/event.h"

/* The part that an event plays in metrics. */
enum metric_role {
	ROLE_NONE,
	ROLE_ELAPSED, /* the time that passed, which is no event */
	ROLE_CLOCK,
	ROLE_SWITCHES,
	ROLE_MIGRATIONS,
	ROLE_FAULTS,

	ROLE_CYCLES,
	ROLE_INSTRUCTIONS,
	ROLE_FRONTEND_STALLS,
	ROLE_BACKEND_STALLS,
	ROLE_BRANCHES,
	ROLE_BRANCH_MISSES,
	ROLE_CACHE_REFERENCES,
	ROLE_CACHE_MISSES,
	ROLE_L1D_LOADS,
	ROLE_L1D_MISSES,
	ROLE_L1D_PREFETCHES,
	ROLE_L1D_PREFETCH_MISSES,
	ROLE_L1I_LOADS,
	ROLE_L1I_MISSES,
	ROLE_LLC_LOADS,
	ROLE_LLC_MISSES,
	ROLE_DTLB_LOADS,
	ROLE_DTLB_MISSES,
	ROLE_ITLB_LOADS,
	ROLE_ITLB_MISSES,

	/* The rest have no generic number, and are known by the names that a core's PMU lists. */
	ROLE_RETIRING,
	ROLE_BAD_SPECULATION,
	ROLE_FRONTEND_BOUND,
	ROLE_BACKEND_BOUND,
	ROLE_HEAVY_OPERATIONS,
	ROLE_MISPREDICTS,
	ROLE_FETCH_LATENCY,
	ROLE_MEMORY_BOUND,

	ROLE_TOTAL_SLOTS,
	ROLE_SLOTS_RETIRED,
	ROLE_SLOTS_ISSUED,
	ROLE_FETCH_BUBBLES,
	ROLE_RECOVERY_BUBBLES,

	ROLE_TRANSACTION_CYCLES,
	ROLE_COMMITTED_CYCLES,
	ROLE_TRANSACTIONS,
	ROLE_ELISIONS,
	ROLE_COUNT,
};

static inline bool role_is_listed_by_pmu(enum metric_role role)
{
	return role >= ROLE_RETIRING;
}

/* As -e takes it. */
const char *role_event_name(enum metric_role role);
enum metric_role role_of_event(const struct event *event);

enum metric_kind {
	METRIC_QUANTITY, /* GHz, CPUs or events a second */
	METRIC_RATIO,
	METRIC_PERCENT,
	METRIC_FINE_PERCENT,
	METRIC_COARSE_PERCENT,
	METRIC_WHOLE,
	METRIC_TENTHS,
	METRIC_HUNDREDTHS,
};

enum {
	FORMULA_TERMS = 4
};

struct metric_formula {
	const char *name, *group, *description;
	enum metric_role shown_by;
	/* Roles, negated if they are taken away. */
	int above[FORMULA_TERMS], below[FORMULA_TERMS];
	double factor;
	const char *unit;  /* may be empty */
	const char *title; /* the unit and the name */
	enum metric_kind kind;
	/* If it is not NULL, the metric is shown under it even when nobody asked. */
	const char *label;
	enum metric_kind label_kind;
	bool takes_largest; /* of those of `above` that were counted, not their sum */
};

/* Ended by one with no name. Where PMUs differ, a name has a formula for each. */
extern const struct metric_formula metric_formulas[];

/* A bit for each. */
uint64_t formula_roles(const struct metric_formula *formula);
/* Whether a list with commas has its name or its group's, in any case. */
bool formula_is_among(const struct metric_formula *formula, const char *names);
/* "instructions / cycles", to be freed. */
char *formula_text(const struct metric_formula *formula);
