#include "analysis/counters/counter_metrics.h"

#include <math.h>

#include "format/generic_events.h"

/* What is shown unasked. An event with no `base` and no formula is shown as a rate. */
static const struct rule {
	enum metric_role base;
	enum metric_kind kind;
	const char *unit;
} rules[ROLE_COUNT] = {
	[ROLE_CLOCK] = { ROLE_ELAPSED, METRIC_QUANTITY, "CPUs utilized" },
	[ROLE_CYCLES] = { ROLE_CLOCK, METRIC_QUANTITY, "GHz" },
	[ROLE_INSTRUCTIONS] = { ROLE_CYCLES, METRIC_RATIO, "insn per cycle" },
	[ROLE_FRONTEND_STALLS] = { ROLE_CYCLES, METRIC_PERCENT, "frontend cycles idle" },
	[ROLE_BACKEND_STALLS] = { ROLE_CYCLES, METRIC_PERCENT, "backend cycles idle" },
	[ROLE_BRANCH_MISSES] = { ROLE_BRANCHES, METRIC_PERCENT, "of all branches" },
	[ROLE_CACHE_MISSES] = { ROLE_CACHE_REFERENCES, METRIC_FINE_PERCENT, "of all cache refs" },
	[ROLE_L1D_MISSES] = { ROLE_L1D_LOADS, METRIC_PERCENT, "of all L1-dcache accesses" },
	[ROLE_L1I_MISSES] = { ROLE_L1I_LOADS, METRIC_PERCENT, "of all L1-icache accesses" },
	[ROLE_LLC_MISSES] = { ROLE_LLC_LOADS, METRIC_PERCENT, "of all LL-cache accesses" },
	[ROLE_DTLB_MISSES] = { ROLE_DTLB_LOADS, METRIC_PERCENT, "of all dTLB cache accesses" },
	[ROLE_ITLB_MISSES] = { ROLE_ITLB_LOADS, METRIC_PERCENT, "of all iTLB cache accesses" },
};

struct partners {
	enum metric_role role;
	const struct event *in_role[ROLE_COUNT];	     /* each may be NULL */
	const struct metric_formula *formulas[MOST_METRICS]; /* likewise */
	bool is_asked_for;
};

struct metric_plan {
	struct partners *events;
};

/* A PMU's own event tells its kind of core by its type. */
static uint32_t core_kind_of(const struct event *event, enum metric_role own_role)
{
	return role_is_listed_by_pmu(own_role) && event->attr.type != PERF_TYPE_RAW
		       ? event->attr.type
		       : attr_core_kind(&event->attr);
}

/* Counts compare only if they leave out the same things. A clock leaves out only other
 * cgroups. */
static uint64_t key_of(const struct metric_plan *plan, const struct event *event,
		       enum metric_role role)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t cgroup = event->cgroup ? hash_bytes(event->cgroup, strlen(event->cgroup)) : 0;
	uint64_t exclusions = attr->exclude_user | attr->exclude_kernel << 1 |
			      attr->exclude_hv << 2 | attr->exclude_host << 3 |
			      attr->exclude_idle << 4;
	uint64_t core_kind = (uint64_t)core_kind_of(event, plan->events[event->index].role)
			     << PERF_PMU_TYPE_SHIFT;

	return cgroup + (role == ROLE_CLOCK ? role : core_kind + exclusions * ROLE_COUNT + role);
}

typedef struct event *const *event_iterator;

/* Gives these events the first partners that there are among them. */
static void match_within(struct metric_plan *plan, event_iterator first, event_iterator end)
{
	struct intmap first_with_key = { 0 };

	for (event_iterator event = end; event > first; event--)
		intmap_put(&first_with_key,
			   key_of(plan, event[-1], plan->events[event[-1]->index].role), event[-1]);
	for (event_iterator event = first; event < end; event++) {
		struct partners *partners = &plan->events[(*event)->index];

		for (enum metric_role role = ROLE_CLOCK; role < ROLE_COUNT; role++)
			partners->in_role[role] =
				intmap_get(&first_with_key, key_of(plan, *event, role))
					?: partners->in_role[role];
		partners->in_role[partners->role] = *event;
	}
	intmap_free(&first_with_key);
}

static bool can_show(const struct partners *partners, const struct metric_formula *formula)
{
	if (formula->shown_by != partners->role)
		return false;
	for (uint64_t left = formula_roles(formula); left; left &= left - 1)
		if (!partners->in_role[__builtin_ctzll(left)])
			return false;
	return true;
}

/* With no names, takes those that have a label. Returns how many there are. */
static size_t choose_formulas(struct partners *partners, const char *names)
{
	size_t count = 0;

	for (const struct metric_formula *formula = metric_formulas;
	     formula->name && count < MOST_METRICS; formula++)
		if (can_show(partners, formula) &&
		    (names ? formula_is_among(formula, names) : formula->label != NULL))
			partners->formulas[count++] = formula;
	return count;
}

struct metric_plan *metric_plan_with(const struct header *header, const char *names)
{
	struct metric_plan *plan = xmalloc(sizeof(*plan));

	plan->events = xcalloc(header->events.count, sizeof(*plan->events));
	vec_each(event, &header->events)
		plan->events[(*event)->index].role = role_of_event(*event);
	match_within(plan, header->events.items, header->events.items + header->events.count);
	/* The members of a group ran at the same moments, so they are the better partners. */
	vec_each(event, &header->events)
		if ((*event)->group_size)
			match_within(plan, event, event + (*event)->group_size);
	vec_each(event, &header->events) {
		struct partners *partners = &plan->events[(*event)->index];

		partners->is_asked_for = choose_formulas(partners, names);
		if (!partners->is_asked_for)
			choose_formulas(partners, NULL);
	}
	return plan;
}

void metric_plan_free(struct metric_plan *plan)
{
	if (plan)
		free(plan->events);
	free(plan);
}

/* What one event's metrics are made from. See metrics_of_shares(). */
struct metric_inputs {
	const struct event *event;
	const struct partners *partners;
	const double *counts, *enabled;
	double elapsed;
};

static double count_of(const struct metric_inputs *inputs, enum metric_role role)
{
	const struct event *event = inputs->event, *partner = inputs->partners->in_role[role];
	const double *enabled = inputs->enabled;

	if (role == ROLE_ELAPSED)
		return inputs->elapsed;
	if (!partner)
		return NAN;

	double count = inputs->counts[partner->index];

	/* A kind of core is set against its own part of the clock's time. */
	if (role == ROLE_CLOCK && enabled && attr_core_kind(&event->attr) && count > 0 &&
	    enabled[partner->index])
		return count * (enabled[event->index] / enabled[partner->index]);
	/* Some count cycles, and their scale makes those slots. */
	return role_is_listed_by_pmu(role) ? count * partner->scale : count;
}

static double sum_of(const struct metric_inputs *inputs, const int terms[FORMULA_TERMS],
		     bool takes_largest)
{
	double sum = takes_largest ? NAN : 0;

	for (size_t i = 0; i < FORMULA_TERMS && terms[i]; i++) {
		double count = count_of(inputs, abs(terms[i]));

		sum = takes_largest ? fmax(sum, count) : terms[i] < 0 ? sum - count : sum + count;
	}
	return sum;
}

static struct metric evaluate(const struct metric_inputs *inputs,
			      const struct metric_formula *formula)
{
	bool is_asked_for = inputs->partners->is_asked_for;
	double above = sum_of(inputs, formula->above, formula->takes_largest);
	double below = sum_of(inputs, formula->below, false);
	bool is_known = !isnan(above) && below > 0;

	/* A difference of counts that were rounded or scaled up can fall just short of 0. */
	return (struct metric){ is_known, is_asked_for ? formula->kind : formula->label_kind,
				is_known ? formula->factor * fmax(above, 0) / below : 0,
				is_asked_for ? formula->title : formula->label, is_asked_for };
}

static size_t evaluate_formulas(const struct metric_inputs *inputs,
				struct metric metrics[MOST_METRICS])
{
	size_t count = 0;

	for (size_t i = 0; i < MOST_METRICS && inputs->partners->formulas[i]; i++) {
		metrics[count] = evaluate(inputs, inputs->partners->formulas[i]);
		count += !i || metrics[count].is_known || metrics[count].is_asked_for;
	}
	return count;
}

static struct metric rate(double count, double nanoseconds)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const double step = 1000;
	size_t unit = 0;

	if (isnan(nanoseconds))
		return (struct metric){ 0 };

	double per_second = nanoseconds ? (double)NS_PER_SECOND * count / nanoseconds : 0;
	double value = per_second;

	for (; value > step && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= step;
	return (struct metric){ true,	     METRIC_QUANTITY, value,
				units[unit], .is_rate = true, .per_second = per_second };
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
	const struct metric_inputs inputs = { event, partners, counts, enabled, elapsed };
	double count = counts[event->index], base = count_of(&inputs, rule->base ?: ROLE_CLOCK);

	if (partners->formulas[0])
		return evaluate_formulas(&inputs, metrics);
	if (isnan(count))
		metrics[0] = (struct metric){ .unit = "" };
	else
		metrics[0] =
			rule->base ? ratio(rule, count, base) : rate(count * event->scale, base);

	/* Many PMUs take the event for front-end stalls, and then never count one. */
	if (partners->role == ROLE_FRONTEND_STALLS && metrics[0].value == 0)
		metrics[0].is_known = false;

	double stalls = fmax(count_of(&inputs, ROLE_FRONTEND_STALLS),
			     count_of(&inputs, ROLE_BACKEND_STALLS));

	if (partners->role != ROLE_INSTRUCTIONS || !(stalls > 0 && count > 0))
		return 1;
	metrics[1] =
		(struct metric){ true, METRIC_RATIO, stalls / count, "stalled cycles per insn" };
	return 2;
}
