#include "analysis/counters/counter_metrics.h"

#include <math.h>

#include "format/generic_events.h"

/* The part that an event plays in metrics. */
enum metric_role {
	OTHER,
	CLOCK,
	CYCLES,
	INSTRUCTIONS,
	FRONTEND_STALLS,
	BACKEND_STALLS,
	BRANCHES,
	BRANCH_MISSES,
	CACHE_REFERENCES,
	CACHE_MISSES,
	L1D_LOADS,
	L1D_MISSES,
	L1I_LOADS,
	L1I_MISSES,
	LLC_LOADS,
	LLC_MISSES,
	DTLB_LOADS,
	DTLB_MISSES,
	ITLB_LOADS,
	ITLB_MISSES,
	ROLE_COUNT,
};

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define LOADS(cache) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache
#define LOAD_MISSES(cache) LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16

/* An event with no `base` is shown as a rate. */
static const struct rule {
	uint32_t type;
	uint64_t config;
	enum metric_role base;
	enum metric_kind kind;
	const char *unit;
} rules[ROLE_COUNT] = {
	[CLOCK] = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, .unit = "CPUs utilized" },
	[CYCLES] = { HARDWARE(CPU_CYCLES), CLOCK, METRIC_QUANTITY, "GHz" },
	[INSTRUCTIONS] = { HARDWARE(INSTRUCTIONS), CYCLES, METRIC_RATIO, "insn per cycle" },
	[FRONTEND_STALLS] = { HARDWARE(STALLED_CYCLES_FRONTEND), CYCLES, METRIC_PERCENT,
			      "frontend cycles idle" },
	[BACKEND_STALLS] = { HARDWARE(STALLED_CYCLES_BACKEND), CYCLES, METRIC_PERCENT,
			     "backend cycles idle" },
	[BRANCHES] = { HARDWARE(BRANCH_INSTRUCTIONS) },
	[BRANCH_MISSES] = { HARDWARE(BRANCH_MISSES), BRANCHES, METRIC_PERCENT, "of all branches" },
	[CACHE_REFERENCES] = { HARDWARE(CACHE_REFERENCES) },
	[CACHE_MISSES] = { HARDWARE(CACHE_MISSES), CACHE_REFERENCES, METRIC_FINE_PERCENT,
			   "of all cache refs" },
	[L1D_LOADS] = { LOADS(L1D) },
	[L1D_MISSES] = { LOAD_MISSES(L1D), L1D_LOADS, METRIC_PERCENT, "of all L1-dcache accesses" },
	[L1I_LOADS] = { LOADS(L1I) },
	[L1I_MISSES] = { LOAD_MISSES(L1I), L1I_LOADS, METRIC_PERCENT, "of all L1-icache accesses" },
	[LLC_LOADS] = { LOADS(LL) },
	[LLC_MISSES] = { LOAD_MISSES(LL), LLC_LOADS, METRIC_PERCENT, "of all LL-cache accesses" },
	[DTLB_LOADS] = { LOADS(DTLB) },
	[DTLB_MISSES] = { LOAD_MISSES(DTLB), DTLB_LOADS, METRIC_PERCENT,
			  "of all dTLB cache accesses" },
	[ITLB_LOADS] = { LOADS(ITLB) },
	[ITLB_MISSES] = { LOAD_MISSES(ITLB), ITLB_LOADS, METRIC_PERCENT,
			  "of all iTLB cache accesses" },
};

struct partners {
	enum metric_role role;
	const struct event *base, *frontend_stalls, *backend_stalls; /* each may be NULL */
};

struct metric_plan {
	struct partners *events;
};

static enum metric_role role_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK)
		return CLOCK;
	for (enum metric_role role = CLOCK; role < ROLE_COUNT; role++)
		if (rules[role].type == attr->type && rules[role].config == (uint32_t)attr->config)
			return role;
	return OTHER;
}

/* Counts compare only if they leave out the same things. A clock leaves out only other
 * cgroups. */
static uint64_t key_of(const struct event *event, enum metric_role role)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t cgroup = event->cgroup ? hash_bytes(event->cgroup, strlen(event->cgroup)) : 0;
	uint64_t exclusions = attr->exclude_user | attr->exclude_kernel << 1 |
			      attr->exclude_hv << 2 | attr->exclude_host << 3 |
			      attr->exclude_idle << 4;
	uint64_t core_kind = (uint64_t)attr_core_kind(attr) << PERF_PMU_TYPE_SHIFT;

	return cgroup + (role == CLOCK ? role : core_kind + exclusions * ROLE_COUNT + role);
}

typedef struct event *const *event_iterator;

static void adopt(const struct event **partner, const struct intmap *first_with_key,
		  const struct event *event, enum metric_role role)
{
	*partner = intmap_get(first_with_key, key_of(event, role)) ?: *partner;
}

/* Gives these events the first partners that there are among them. */
static void match_within(struct metric_plan *plan, event_iterator first, event_iterator end)
{
	struct intmap first_with_key = { 0 };

	for (event_iterator event = end; event > first; event--)
		intmap_put(&first_with_key, key_of(event[-1], plan->events[event[-1]->index].role),
			   event[-1]);
	for (event_iterator event = first; event < end; event++) {
		struct partners *partners = &plan->events[(*event)->index];

		adopt(&partners->base, &first_with_key, *event,
		      rules[partners->role].base ?: CLOCK);
		adopt(&partners->frontend_stalls, &first_with_key, *event, FRONTEND_STALLS);
		adopt(&partners->backend_stalls, &first_with_key, *event, BACKEND_STALLS);
	}
	intmap_free(&first_with_key);
}

struct metric_plan *metric_plan_new(const struct header *header)
{
	struct metric_plan *plan = xmalloc(sizeof(*plan));

	plan->events = xcalloc(header->events.count, sizeof(*plan->events));
	vec_each(event, &header->events)
		plan->events[(*event)->index].role = role_of(&(*event)->attr);
	match_within(plan, header->events.items, header->events.items + header->events.count);
	/* The members of a group ran at the same moments, so they are the better partners. */
	vec_each(event, &header->events)
		if ((*event)->group_size)
			match_within(plan, event, event + (*event)->group_size);
	return plan;
}

void metric_plan_free(struct metric_plan *plan)
{
	if (plan)
		free(plan->events);
	free(plan);
}

static double count_of(const struct event *event, const double *counts)
{
	return event ? counts[event->index] : NAN;
}

static struct metric rate(double count, double nanoseconds)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const double step = 1000;
	size_t unit = 0;

	if (isnan(nanoseconds))
		return (struct metric){ 0 };

	double value = nanoseconds ? (double)NS_PER_SECOND * count / nanoseconds : 0;

	for (; value > step && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= step;
	return (struct metric){ true, METRIC_QUANTITY, value, units[unit] };
}

/* Of nothing at all, no share was missed; but no other ratio has a value then. */
static struct metric ratio(const struct rule *rule, double count, double base)
{
	bool is_share = rule->kind == METRIC_PERCENT || rule->kind == METRIC_FINE_PERCENT;
	struct metric metric = { base > 0 || (is_share && base == 0), rule->kind, 0, rule->unit };

	if (base > 0)
		metric.value = is_share ? count / base * 100 : count / base;
	return metric;
}

size_t metrics_of_shares(const struct metric_plan *plan, const struct event *event,
			 const double *counts, const double *enabled, double elapsed,
			 struct metric metrics[MOST_METRICS])
{
	const struct partners *partners = &plan->events[event->index];
	const struct rule *rule = &rules[partners->role];
	double count = counts[event->index], base = count_of(partners->base, counts);

	/* A kind of core is set against its own part of the clock's time. */
	if (enabled && attr_core_kind(&event->attr) && base > 0 &&
	    plan->events[partners->base->index].role == CLOCK && enabled[partners->base->index])
		base *= enabled[event->index] / enabled[partners->base->index];
	if (isnan(count))
		metrics[0] = (struct metric){ .unit = "" };
	else if (partners->role == CLOCK)
		metrics[0] = ratio(rule, count, elapsed);
	else
		metrics[0] =
			rule->base ? ratio(rule, count, base) : rate(count * event->scale, base);

	/* Many PMUs take the event for front-end stalls, and then never count one. */
	if (partners->role == FRONTEND_STALLS && metrics[0].value == 0)
		metrics[0].is_known = false;

	double stalls = fmax(count_of(partners->frontend_stalls, counts),
			     count_of(partners->backend_stalls, counts));

	if (partners->role != INSTRUCTIONS || !(stalls > 0 && count > 0))
		return 1;
	metrics[1] =
		(struct metric){ true, METRIC_RATIO, stalls / count, "stalled cycles per insn" };
	return 2;
}
