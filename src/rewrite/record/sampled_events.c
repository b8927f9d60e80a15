#include "rewrite/record/sampled_events.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/event_spread.h"
#include "capture/open.h"
#include "tracepoint/format.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU

/*
 * The scheduler's tracepoints tell of other threads even when they fire in one of dwell's, and what
 * the kernel frees there may be another's, which would then pass for a leak.
 */
static bool leaves_dwell_out(const struct recorded_events *events, const struct live_event *event)
{
	return events->target.kind == TARGET_CPUS && event->tracepoint &&
	       (event->excludes_recorder || (!starts_with(event->tracepoint, "sched:") &&
					     fnmatch("kmem:*free*", event->tracepoint, 0) != 0));
}

/* A filter sees the pids of the first namespace. */
bool own_pid_is_global(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? errno == ENOENT
						  : status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

/* Opens those not yet open, and drops the optional ones that cannot be had. */
struct error *open_sampled_events(const struct event_setup *setup)
{
	struct recorded_events *events = setup->events;
	struct event_list *list = &events->sampling;
	autofree char *not_dwell =
		xasprintf("common_pid != %d || common_flags & %d", getpid(), TP_IN_INTERRUPT);

	vec_each(event, &list->all) {
		if (event->is_open)
			continue;
		TRY(setup_event_attr(setup, event));
		if (events->kernel_leaves_out_main_thread && leaves_dwell_out(events, event))
			event_add_filter(event, not_dwell);
	}
	TRY(events_open(list, &events->target, setup->on_exec));
	for (size_t i = list->all.count; i--;)
		if (!list->all.items[i].is_open)
			events_remove(list, i);
	return NULL;
}

/* Branches come from a PMU, so no clock can stand in for cycles. */
static bool needs_pmu(const struct record_options *options)
{
	return options->branch_filter || options->call_graph.mode == CALL_GRAPH_LBR;
}

/* `wall` needs the time that a sample stands for where a level is left out, and cycles lack it. */
static bool needs_clock(const struct event_setup *setup)
{
	const struct record_options *options = setup->options;

	vec_each(event, &setup->events->sampling.all)
		if (event->attr.exclude_kernel || event->attr.exclude_user)
			return options->off_cpu && !options->period && !needs_pmu(options);
	return false;
}

struct error *open_default_event(struct event_setup *setup)
{
	struct event_list *list = &setup->events->sampling;

	TRY(events_parse(list, "cycles"));
	events_fit_to_cpus(list, &setup->events->target.cpus);
	setup->has_several_events |= list->all.count > 1;
	/* A precise sample's registers are from before the interrupt that copies its stack. */
	vec_each(event, &list->all)
		event->most_precise = !call_graph_copies_stack(setup_call_graph(setup, event));

	struct error *error = open_sampled_events(setup);
	bool lacks_cycles = error;

	if (error ? error->code != EOPNOTSUPP || needs_pmu(setup->options) : !needs_clock(setup))
		return error;
	error_free(error);
	events_free(list);
	TRY(events_parse(list, "cpu-clock"));
	TRY(open_sampled_events(setup));
	/* Where there are none, nobody expects them. */
	if (lacks_cycles && setup->options->has_clock && events_available("cycles:u"))
		report_warning(setup->options->reporter, "this machine cannot sample cycles with "
							 "that -k, so dwell samples cpu-clock");
	return NULL;
}

/* Whether this is cycles or has replaced them, and likewise the rest of its group. */
static bool is_only_cycles(struct live_event *event)
{
	const struct live_event *leader = event_leader(event);

	for (const struct live_event *other = leader; other < leader + MAX(leader->group_size, 1);
	     other++) {
		bool is_cycles = other->attr.type == PERF_TYPE_HARDWARE &&
				 other->attr.config == PERF_COUNT_HW_CPU_CYCLES;

		if (!is_cycles && !(other < event && other->replaces_cycles))
			return false;
	}
	return true;
}

/* Tools and habit name cycles where they mean any CPU profile. A period in cycles has no such twin.
 */
static void replace_missing_cycles(const struct event_setup *setup)
{
	vec_each(event, &setup->events->sampling.all) {
		struct perf_event_attr *attr = &event->attr;
		bool has_period = attr->sample_period ? !attr->freq : setup->options->period;

		if (!is_only_cycles(event) || has_period || needs_pmu(setup->options) ||
		    event->call_graph.mode == CALL_GRAPH_LBR || events_available("cycles:u"))
			continue;
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->precise_ip = 0;
		event->replaces_cycles = true;
		free(event->name);
		event->name = xasprintf("cpu-clock%s", attr->exclude_user     ? ":k"
						       : attr->exclude_kernel ? ":u"
									      : "");
		if (!event->is_member)
			report_warning(setup->options->reporter,
				       "this machine has no cycles, so dwell samples cpu-clock");
	}
}

struct error *open_named_events(const struct event_setup *setup)
{
	events_fit_to_cpus(&setup->events->sampling, &setup->events->target.cpus);
	replace_missing_cycles(setup);
	return open_sampled_events(setup);
}

void note_ids_leaving_dwell_out(struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		vec_each(handle, &event->handles)
			if (handle->fd >= 0 && leaves_dwell_out(events, event))
				intmap_put(&events->leaving_dwell_out, handle->id, event);
}
