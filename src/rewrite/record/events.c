#include "rewrite/record/events.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "arch/registers.h"
#include "capture/attach.h"
#include "capture/host_description.h"
#include "capture/open.h"
#include "capture/refusal.h"
#include "rewrite/record/entry_clocks.h"
#include "rewrite/record/ring_sizes.h"
#include "rewrite/record/sampled_events.h"
#include "rewrite/record/triggers.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static bool has_tracepoint(const struct event_list *list, const char *name)
{
	vec_each(event, &list->all)
		if (event->tracepoint && !strcmp(event->tracepoint, name))
			return true;
	return false;
}

static struct error *add_tracepoint(const struct event_setup *setup, const char *name,
				    const char *terms)
{
	autofree char *text = xasprintf("%s/%s/", name, terms);

	if (has_tracepoint(&setup->events->sampling, name))
		return NULL;
	events_parse_optional(&setup->events->sampling, text);
	return open_sampled_events(setup);
}

static struct error *open_wait_events(const struct event_setup *setup)
{
	struct event_list *list = &setup->events->sampling;

	TRY(add_tracepoint(setup, "sched:sched_switch", "period=1"));
	/* A waker's stack bytes are worth taking only if they stay out of the file. */
	TRY(add_tracepoint(setup, "sched:sched_waking",
			   setup_call_graph(setup, NULL).mode == CALL_GRAPH_UNWIND
				   ? "period=1"
				   : "period=1,call-graph=fp"));
	/* A thread that returns with no migration cannot have run on a CPU that is left out. */
	if (setup->events->target.cpus.count < (size_t)sysconf(_SC_NPROCESSORS_ONLN)) {
		events_parse_optional(
			list, "cpu-migrations/period=1,call-graph=no,name=cpu-migrations/ukh");
		TRY(open_sampled_events(setup));
	}
	if (has_tracepoint(list, "sched:sched_switch"))
		return NULL;

	size_t before = list->all.count;

	/* A switch happens in the kernel, so narrowed to :u this would give no samples. */
	events_parse_optional(list, "context-switches/period=1,name=context-switches/ukh");
	TRY(open_sampled_events(setup));
	if (list->all.count == before && !setup->options->caller_tells_of_gaps)
		report_warning(
			setup->options->reporter,
			"waits get their stacks from a look every 4 ms, so most shorter ones "
			"will have no stacks. CAP_PERFMON or 'sysctl "
			"kernel.perf_event_paranoid=1' gives every wait its stack, with the "
			"kernel's frames, and root adds who woke it");
	return NULL;
}

static struct error *open_call_events(const struct event_setup *setup)
{
	struct recorded_events *events = setup->events;

	vec_each(event, &events->probes.events.all)
		vec_push(&events->sampling.all, *event);
	events->probes.events.all.count = 0;
	TRY(open_sampled_events(setup));
	if (!events->probes.group.name)
		return NULL;
	return probe_anchors_open(&events->anchors, &events->sampling, &events->target,
				  setup->on_exec);
}

static struct error *add_dummy(const struct event_setup *setup, struct event_list *list,
			       struct perf_event_attr **attr)
{
	TRY(events_parse(list, "dummy/period=1/u"));
	*attr = &vec_last(&list->all).attr;
	(*attr)->sample_type = recorded_sample_type(setup->events) & TRAILER_FIELDS;
	setup_common_attr(setup, *attr);
	return NULL;
}

static struct error *open_switches(const struct event_setup *setup)
{
	struct recorded_events *events = setup->events;
	struct perf_event_attr *attr;

	TRY(add_dummy(setup, &events->sampling, &attr));
	attr->context_switch = 1;
	TRY(events_open(&events->sampling, &events->target, setup->on_exec));
	if (!attr->context_switch)
		report_warning(setup->options->reporter, "this kernel has no records of switches");
	return NULL;
}

bool recorded_events_sample(const struct recorded_events *events, uint64_t field)
{
	vec_each(event, &events->sampling.all)
		if (event->attr.sample_type & field)
			return true;
	return false;
}

bool recorded_events_watch_kernel(const struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		if (!event->attr.exclude_kernel)
			return true;
	return false;
}

static struct error *open_tracking(const struct event_setup *setup)
{
	struct recorded_events *events = setup->events;
	const struct record_options *options = setup->options;
	struct perf_event_attr *attr;

	events->tracked = events->target;
	events->tracked.cpus = (cpu_list){ 0 };
	TRY(cpus_online(&events->tracked.cpus));
	TRY(add_dummy(setup, &events->tracking, &attr));
	/* Not build_id: the kernel would flag the maps of other recorders too, which hold none. */
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = recorded_events_watch_kernel(events);
	/* perf's unwinder reads its tables through the maps of a binary's data. */
	attr->mmap_data = options->data_maps ||
			  (options->data_addresses && !options->no_data_maps) ||
			  recorded_events_sample(events, PERF_SAMPLE_STACK_USER);
	attr->namespaces = options->namespaces;
	attr->cgroup = options->cgroups;
	attr->wakeup_watermark = 1;
	return events_open(&events->tracking, &events->tracked, true);
}

static bool any_narrowed(const struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		if (event->is_narrowed)
			return true;
	return false;
}

static bool is_too_frequent(const struct event_setup *setup)
{
	uint64_t asked = setup->options->frequency;

	return asked > setup->highest_frequency && asked != UINT64_MAX;
}

static void warn_of_limits(const struct event_setup *setup)
{
	const struct record_options *options = setup->options;

	if (any_narrowed(setup->events) && !options->caller_tells_of_gaps)
		report_warning(options->reporter,
			       "what happens in the kernel is left out: that needs CAP_PERFMON or "
			       "'sysctl kernel.perf_event_paranoid=1'");
	if (is_too_frequent(setup))
		report_warning(options->reporter,
			       "sampling at %" PRIu64
			       " Hz, which is kernel.perf_event_max_sample_rate",
			       setup->highest_frequency);
	if (setup->events->target.inherit &&
	    recorded_events_sample(setup->events, PERF_SAMPLE_READ))
		report_warning(
			options->reporter,
			"events with :S leave out the threads and processes that start later");
}

static struct error *check_options_took_effect(const struct event_setup *setup)
{
	const struct record_options *options = setup->options;

	if (options->branch_filter &&
	    !recorded_events_sample(setup->events, PERF_SAMPLE_BRANCH_STACK))
		return error_new("-b and -j need a hardware event, such as cycles");
	if (options->call_graph.mode == CALL_GRAPH_LBR &&
	    !recorded_events_sample(setup->events, PERF_SAMPLE_BRANCH_STACK))
		return error_new("--call-graph lbr needs a hardware event, such as cycles");
	if (options->strict_frequency && is_too_frequent(setup))
		return error_new("%" PRIu64
				 " Hz is over kernel.perf_event_max_sample_rate, which is "
				 "%" PRIu64,
				 options->frequency, setup->highest_frequency);
	if ((options->user_stacks_only || options->kernel_stacks_only) &&
	    !recorded_events_sample(setup->events, PERF_SAMPLE_CALLCHAIN))
		return error_new(
			"--user-callchains and --kernel-callchains need -g or --call-graph");
	return NULL;
}

struct error *recorded_events_open(struct recorded_events *events, struct record_options *options,
				   pid_t workload)
{
	struct utsname host;

	uname(&host);
	struct event_setup setup = {
		.events = events,
		.options = options,
		.highest_frequency =
			(uint64_t)kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY),
		.unwind_registers = arch_unwind_registers(arch_from_name(host.machine)),
		.chain_registers = arch_chain_registers(arch_from_name(host.machine)),
		.on_exec = !options->delay_ms,
		.has_several_events =
			options->events.all.count > 1 || options->off_cpu || options->calls,
	};

	setup.wake_size = ring_wake_size(&setup);
	events->options = options;
	events->sampling = options->events;
	options->events = (struct event_list){ 0 };
	events->kernel_leaves_out_main_thread = own_pid_is_global();
	TRY(target_resolve(&options->target, workload, true, &events->target));
	TRY(call_probes_define(&events->probes, options, &events->target));
	TRY(events->sampling.all.count ? open_named_events(&setup) : open_default_event(&setup));
	if (options->off_cpu)
		TRY(open_wait_events(&setup));
	if (options->calls)
		TRY(open_call_events(&setup));
	events->listed = events->sampling.all.count;
	if (!events->listed)
		return error_new("this kernel, or this user, has none of the events to record");
	TRY(check_options_took_effect(&setup));
	entry_clocks_add(&events->sampling, recorded_sample_type(events) & TRAILER_FIELDS);
	TRY(events_open(&events->sampling, &events->target, setup.on_exec));
	if (options->switch_events || options->off_cpu)
		TRY(open_switches(&setup));
	TRY(open_tracking(&setup));
	events->clock_offset = machine_clock_offset(events->sampling.all.items->attr.clockid);
	TRY(triggers_open(&options->series.triggers, &events->target,
			  events->sampling.all.items->attr.clockid, setup.on_exec));

	const struct attached_events sets[] = {
		{ &events->sampling, &events->target.cpus },
		{ &events->tracking, &events->tracked.cpus },
		{ &events->anchors.inherited, &events->anchors.any_cpu },
		{ &options->series.triggers, &events->target.cpus }
	};

	TRY(attach_complete(&events->target, sets, ARRAY_SIZE(sets), options->reporter));
	events->tracked.threads = events->target.threads;
	if (options->thread_counts)
		thread_counts_open(&events->counts, &events->target);
	note_ids_leaving_dwell_out(events);
	cpu_paths_init(&events->paths, &events->sampling, &events->target);
	warn_of_limits(&setup);
	return recorded_rings_map(events, options->ring_size);
}

void recorded_events_close(struct recorded_events *events)
{
	cpu_paths_close(&events->paths, events->options ? events->options->reporter : NULL);
	rings_unmap(&events->tracking_rings);
	rings_unmap(&events->sample_rings);
	events_free(&events->tracking);
	events_free(&events->sampling);
	thread_counts_close(&events->counts);
	probe_anchors_close(&events->anchors);
	call_probes_close(&events->probes);
	vec_free(&events->tracked.cpus); /* Its threads are the target's. */
	target_free(&events->target);
	intmap_free(&events->leaving_dwell_out);
}

static void absorb(struct live_event *first, const struct live_event *other)
{
	const struct perf_event_attr *flags = &other->attr;
	struct perf_event_attr *attr = &first->attr;

	vec_each(handle, &other->handles)
		vec_push(&first->handles, *handle);
	attr->mmap |= flags->mmap;
	attr->mmap2 |= flags->mmap2;
	attr->mmap_data |= flags->mmap_data;
	attr->comm |= flags->comm;
	attr->comm_exec |= flags->comm_exec;
	attr->task |= flags->task;
	attr->ksymbol |= flags->ksymbol;
	attr->namespaces |= flags->namespaces;
	attr->cgroup |= flags->cgroup;
	attr->context_switch |= flags->context_switch;
}

struct error *recorded_events_describe(const struct recorded_events *events, struct writer *writer)
{
	const struct live_event *all = events->sampling.all.items;
	autofree struct live_event *copies = xmemdup(all, events->listed * sizeof(*all));
	struct event_list listed = { { copies, events->listed } };

	memset(&copies->handles, 0, sizeof(copies->handles));
	absorb(copies, all);
	absorb(copies, events->tracking.all.items);
	for (size_t i = events->listed; i < events->sampling.all.count; i++)
		absorb(copies, &all[i]);

	struct error *error = machine_describe_events(writer, &listed);

	vec_free(&copies->handles);
	return error;
}
