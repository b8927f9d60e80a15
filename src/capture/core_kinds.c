#include "capture/core_kinds.h"

#include "base/text.h"
#include "capture/event_terms.h"
#include "capture/pmu.h"
#include "format/generic_events.h"

#define INTEL_PREFIX "cpu_"
#define INTEL_FIRST_KIND INTEL_PREFIX "core"

/* What Arm's driver counts for each generic event. The first that a PMU lists is taken. */
static const struct {
	const char *generic, *own;
} own_names[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" }, /* Apple's */
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

static int compare_kinds(const void *first, const void *second)
{
	const char *a = *(char *const *)first, *b = *(char *const *)second;

	return ORDER(!strcmp(b, INTEL_FIRST_KIND), !strcmp(a, INTEL_FIRST_KIND)) ?: strcmp(a, b);
}

name_list core_kinds(void)
{
	name_list kinds = { 0 };

	/* This spares a server a look at each of its hundreds of PMUs. */
	if (pmu_type("cpu") >= 0)
		return kinds;

	scoped(names_free) name_list all = pmu_names();

	vec_each(pmu, &all)
		if (pmu_is_core(*pmu))
			vec_push(&kinds, xstrdup(*pmu));
	vec_sort(&kinds, compare_kinds);
	if (kinds.count < 2)
		names_free(&kinds);
	return kinds;
}

bool core_kind_may_be_refused(const struct live_event *event)
{
	return event->pmu && attr_core_kind(&event->attr) && pmu_is_core(event->pmu) &&
	       !starts_with(event->pmu, INTEL_PREFIX);
}

static bool take_own_event(const char *pmu, const char *name, struct perf_event_attr *attr)
{
	autofree char *terms = pmu_event_terms(pmu, name);
	struct live_event own = { 0 };

	if (!terms)
		return false;

	struct error *error = event_apply_terms(&own, pmu, terms);
	bool is_understood = !error;

	error_free(error);
	free(own.name);
	free(own.unit);
	attr->type = (uint32_t)pmu_type(pmu);
	attr->config = own.attr.config;
	return is_understood;
}

bool core_kind_rephrase(const struct live_event *event, bool follows_task,
			struct perf_event_attr *attr)
{
	attr->config &= PERF_HW_EVENT_MASK;
	/* Given a CPU, the kernel finds its PMU. Given none, it takes the first PMU that it has. */
	if (!follows_task)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(own_names); i++) {
		struct perf_event_attr generic = { 0 };

		if (generic_event_encode(own_names[i].generic, &generic) &&
		    generic.type == attr->type && generic.config == attr->config &&
		    take_own_event(event->pmu, own_names[i].own, attr))
			return true;
	}
	return false;
}
