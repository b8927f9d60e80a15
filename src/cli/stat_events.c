/* Which events `stat` counts. */
#include "capture/cgroups.h"
#include "capture/event_spread.h"
#include "cli/stat.h"
#include "rewrite/stat/event_choice.h"

static bool machine_has_metrics(const char *group)
{
	for (const struct metric_formula *formula = metric_formulas; formula->name; formula++)
		if (formula_is_among(formula, group) && formula_fits_machine(formula))
			return true;
	return false;
}

static struct error *add_metric_events(struct stat_request *request)
{
	struct counting_options *counting = &request->counting;
	const struct target_options *target = &counting->target;
	struct outbuf *names = &request->metrics;
	bool has_names = names->size;

	if (request->topdown)
		out_text(names, "TopdownL1,");
	if (request->topdown && (request->topdown_level ? request->topdown_level == 2
							: machine_has_metrics("TopdownL2")))
		out_text(names, "TopdownL2,");
	if (request->transactions)
		out_text(names, "transaction,");
	if (!names->size)
		return NULL;
	names->size--;

	const struct metric_choice choice = {
		outbuf_string(names),
		target,
		target->all_cpus && !target->cpus && counting->aggregation != AGGREGATE_BY_CPU &&
			counting->aggregation != AGGREGATE_BY_THREAD && !request->each_cgroup &&
			!events_have_cgroups(&counting->events),
		request->ungrouped_metrics,
	};

	/* Without -M they go under their labels, as in perf 6.1. */
	counting->metrics = has_names ? choice.names : NULL;
	return events_add_for_metrics(&counting->events, &choice);
}

static struct error *arrange(const struct stat_request *request, struct event_list *events)
{
	if (request->core_kind)
		TRY(events_keep_core_kind(events, request->core_kind));
	if (request->pmu)
		TRY(events_keep_pmu(events, request->pmu));
	if (request->as_one_group)
		events_group_all(events);
	if (request->boxes_apart)
		events_name_boxes_apart(events);
	if (request->merges_core_kinds)
		events_name_core_kinds_alike(events);
	return NULL;
}

struct error *stat_choose_events(struct stat_request *request)
{
	struct event_list *events = &request->counting.events;

	events_share_cgroup(events);
	TRY(add_metric_events(request));
	if (!events->all.count)
		TRY(counting_add_defaults(events, &request->counting.target));
	TRY(counting_add_details(events, request->detail));
	events_spread_cgroup(events);
	TRY(arrange(request, events));
	if (request->each_cgroup)
		TRY(events_repeat_for_cgroups(events, request->each_cgroup));
	if (!request->all_user && !request->all_kernel)
		return NULL;
	vec_each(event, &events->all)
		event_keep_one_level(event, request->all_user);
	return NULL;
}
