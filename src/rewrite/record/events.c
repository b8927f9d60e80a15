#include "rewrite/record/events.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/text.h"
#include "capture/attach.h"
#include "capture/event_spread.h"
#include "capture/host_description.h"
#include "capture/open.h"
#include "capture/refusal.h"
#include "format/call_events.h"
#include "rewrite/record/entry_clocks.h"
#include "rewrite/record/triggers.h"
#include "tracepoint/format.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU

enum {
	DEFAULT_FREQUENCY = 4000,
	DEFAULT_STACK_BYTES = 8192,
	DEFAULT_UNWOUND_BYTES = 32768, /* These never reach the file. */

	USUAL_RING = 512 << 10, /* what any user may lock */
	SMALLEST_DEFAULT_RING = USUAL_RING / 2,
	LARGEST_DEFAULT_RING = 16 << 20,
	/* A switch takes 64 KB, and 50,000 a second would fill the one above in 5 ms. */
	LARGEST_UNWOUND_RING = 128 << 20,
	ALL_DEFAULT_RINGS = 256 << 20,
	MEMORY_SHARE = 16, /* the most of a small machine's memory that they take */
	TRACKING_RING = 256 << 10,
	/* The recorder is woken early, which leaves the rest of a ring for its delays. */
	WAKE_SHARE = 4,
	LATEST_WAKE = 1 << 20,
	LATEST_UNWOUND_WAKE = 4 << 20, /* That is 128 samples, and most of it is unfilled room. */
};

struct setup {
	struct recorded_events *events;
	const struct record_options *options;
	uint64_t highest_frequency;
	uint64_t unwind_registers, chain_registers;
	uint32_t wake_size;
	bool on_exec;
	bool has_several_events;
};

static void set_rate(const struct setup *setup, struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct perf_event_attr *attr = &event->attr;
	bool counts_each = event->tracepoint || attr->type == PERF_TYPE_BREAKPOINT;

	if (!attr->sample_period) {
		attr->freq = !options->period && (options->frequency || !counts_each);
		attr->sample_period = attr->freq ? MIN(options->frequency ?: DEFAULT_FREQUENCY,
						       setup->highest_frequency) :
						   options->period ?: 1;
	}
	/* Asked for the period too, the kernel samples a software event each time it counts. */
	if (attr->freq || (counts_each && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static struct call_graph call_graph_of(const struct setup *setup, const struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct call_graph call_graph =
		event && event->call_graph.mode ? event->call_graph : options->call_graph;

	if (!call_graph.mode && options->off_cpu)
		call_graph.mode = setup->unwind_registers && !options->kernel_stacks_only
					  ? CALL_GRAPH_UNWIND
					  : CALL_GRAPH_FP;
	return call_graph;
}

static struct error *set_stacks(const struct setup *setup, struct live_event *event)
{
	struct call_graph call_graph = call_graph_of(setup, event);
	struct perf_event_attr *attr = &event->attr;

	event->call_graph.mode = call_graph.mode;
	if (call_graph.mode == CALL_GRAPH_FP) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = attr->sample_max_stack ?: (uint16_t)call_graph.size;
		if (setup->chain_registers && !setup->options->kernel_stacks_only) {
			attr->sample_type |= PERF_SAMPLE_REGS_USER;
			attr->sample_regs_user |= setup->chain_registers;
		}
	} else if (call_graph_copies_stack(call_graph)) {
		if (!setup->unwind_registers)
			return error_new("dwell cannot unwind this architecture; use -g");
		if (setup->options->kernel_stacks_only)
			return error_new("dwarf and unwind are for the user's stack; "
					 "use -g with --kernel-callchains");
		attr->sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->exclude_callchain_user = 1;
		attr->sample_regs_user = setup->unwind_registers;
		attr->sample_stack_user = event->call_graph.size ?: call_graph.size;
		if (!attr->sample_stack_user)
			attr->sample_stack_user = call_graph.mode == CALL_GRAPH_UNWIND
							  ? DEFAULT_UNWOUND_BYTES
							  : DEFAULT_STACK_BYTES;
	}
	attr->exclude_callchain_kernel |= setup->options->user_stacks_only;
	attr->exclude_callchain_user |= setup->options->kernel_stacks_only;
	return NULL;
}

static void set_branches(const struct record_options *options, struct perf_event_attr *attr)
{
	if (!options->branch_filter || attr->type == PERF_TYPE_SOFTWARE ||
	    attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
		return;
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = options->branch_filter;
}

static size_t all_default_rings(void)
{
	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();

	return MIN(ALL_DEFAULT_RINGS, memory / MEMORY_SHARE);
}

/* A trial, which takes no memory, tells whether the limit binds this process. */
static size_t lockable(size_t wanted)
{
	void *trial =
		mmap(NULL, wanted, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	struct rlimit locked;

	if (trial == MAP_FAILED)
		return getrlimit(RLIMIT_MEMLOCK, &locked) ? 0 : MIN(locked.rlim_cur, wanted);
	munmap(trial, wanted);
	return wanted;
}

/* When to wake is said before the rings are mapped, so it goes by what is sure to be allowed. */
static size_t least_ring_size(const struct setup *setup)
{
	if (setup->options->ring_size)
		return setup->options->ring_size;
	if (call_graph_of(setup, NULL).mode != CALL_GRAPH_UNWIND)
		return USUAL_RING;
	return MAX(USUAL_RING,
		   lockable(all_default_rings()) / 2 / (size_t)sysconf(_SC_NPROCESSORS_ONLN));
}

static uint32_t wake_size(const struct setup *setup)
{
	bool is_unwound = call_graph_of(setup, NULL).mode == CALL_GRAPH_UNWIND;

	return (uint32_t)MIN(least_ring_size(setup) / WAKE_SHARE,
			     is_unwound ? LATEST_UNWOUND_WAKE : LATEST_WAKE);
}

/* What events that share a file must agree on. */
static void set_common(const struct setup *setup, struct perf_event_attr *attr)
{
	const struct record_options *options = setup->options;

	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_id_all = 1;
	attr->watermark = 1;
	attr->wakeup_watermark = setup->wake_size;
	attr->use_clockid = 1;
	attr->clockid = options->has_clock ? options->clock : CLOCK_MONOTONIC;
}

/* With :S, a group's leader alone is sampled, and its samples hold every member's count. */
static void set_counts(struct live_event *event)
{
	const struct live_event *leader = event_leader(event);
	struct perf_event_attr *attr = &event->attr;

	if (!leader->reads_counts)
		return;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= leader->group_size ? PERF_FORMAT_GROUP : 0;
	if (event->is_member) {
		attr->freq = attr->sample_period = 0;
		attr->sample_type = leader->attr.sample_type;
		attr->branch_sample_type = leader->attr.branch_sample_type;
		attr->sample_regs_user = leader->attr.sample_regs_user;
		attr->sample_stack_user = leader->attr.sample_stack_user;
	}
}

static struct error *configure(const struct setup *setup, struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct perf_event_attr *attr = &event->attr;

	if (event->tool)
		return error_new("%s has no samples; 'dwell stat' counts it", event->name);
	/* The optional events are dwell's own, such as those for waits, which need the kernel. */
	if ((options->all_user || options->all_kernel) && !event->is_optional &&
	    !attr_is_call_event(attr))
		event_keep_one_level(event, options->all_user);
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (setup->has_several_events)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (event->tracepoint || options->raw_samples)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (setup->events->target.kind == TARGET_CPUS || options->sample_cpu || options->off_cpu)
		attr->sample_type |= PERF_SAMPLE_CPU;
	if (options->data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (options->physical_addresses)
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	if (options->weights)
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	set_branches(options, attr);
	set_common(setup, attr);
	set_rate(setup, event);
	TRY(set_stacks(setup, event));
	set_counts(event);
	return NULL;
}

/*
 * The scheduler's tracepoints tell of other threads even when they fire in one of dwell's, and what
 * the kernel frees there may be another's, which would then pass for a leak.
 */
static bool leaves_dwell_out(const struct recorded_events *events, const struct live_event *event)
{
	return events->target.kind == TARGET_CPUS && event->tracepoint &&
	       !starts_with(event->tracepoint, "sched:") &&
	       fnmatch("kmem:*free*", event->tracepoint, 0) != 0;
}

/* A filter sees the pids of the first namespace. */
static bool own_pid_is_global(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? errno == ENOENT
						  : status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

/* Opens those not yet open, and drops the optional ones that cannot be had. */
static struct error *open_sampling(const struct setup *setup)
{
	struct recorded_events *events = setup->events;
	struct event_list *list = &events->sampling;
	autofree char *not_dwell =
		xasprintf("common_pid != %d || common_flags & %d", getpid(), TP_IN_INTERRUPT);

	vec_each(event, &list->all) {
		if (event->is_open)
			continue;
		TRY(configure(setup, event));
		if (events->kernel_leaves_out_main_thread && leaves_dwell_out(events, event))
			event_add_filter(event, not_dwell);
	}
	TRY(events_open(list, &events->target, setup->on_exec));
	for (size_t i = list->all.count; i--;)
		if (!list->all.items[i].is_open)
			events_remove(list, i);
	return NULL;
}

/* `wall` needs the time that a sample stands for where a level is left out, and cycles lack it. */
static bool needs_clock(const struct setup *setup)
{
	const struct record_options *options = setup->options;

	vec_each(event, &setup->events->sampling.all)
		if (event->attr.exclude_kernel || event->attr.exclude_user)
			return options->off_cpu && !options->period && !options->branch_filter;
	return false;
}

static struct error *open_default_event(struct setup *setup)
{
	struct event_list *list = &setup->events->sampling;

	TRY(events_parse(list, "cycles"));
	events_fit_to_cpus(list, &setup->events->target.cpus);
	setup->has_several_events |= list->all.count > 1;
	/* A precise sample's registers are from before the interrupt that copies its stack. */
	vec_each(event, &list->all)
		event->most_precise = !call_graph_copies_stack(call_graph_of(setup, event));

	struct error *error = open_sampling(setup);
	bool lacks_cycles = error;

	if (error ? error->code != EOPNOTSUPP || setup->options->branch_filter
		  : !needs_clock(setup))
		return error;
	error_free(error);
	events_free(list);
	TRY(events_parse(list, "cpu-clock"));
	TRY(open_sampling(setup));
	/* Where there are none, nobody expects them. */
	if (lacks_cycles && setup->options->has_clock && events_available("cycles:u"))
		report_warning(setup->options->reporter, "this machine cannot sample cycles with "
							 "that -k, so dwell samples cpu-clock");
	return NULL;
}

/* Tools and habit name cycles where they mean any CPU profile. A period in cycles has no such twin.
 */
static void replace_missing_cycles(const struct setup *setup)
{
	vec_each(event, &setup->events->sampling.all) {
		struct perf_event_attr *attr = &event->attr;
		bool has_period = attr->sample_period ? !attr->freq : setup->options->period;

		if (attr->type != PERF_TYPE_HARDWARE || attr->config != PERF_COUNT_HW_CPU_CYCLES ||
		    has_period || event_leader(event)->group_size ||
		    setup->options->branch_filter || events_available("cycles:u"))
			continue;
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->precise_ip = 0;
		free(event->name);
		event->name = xasprintf("cpu-clock%s", attr->exclude_user     ? ":k"
						       : attr->exclude_kernel ? ":u"
									      : "");
		report_warning(setup->options->reporter,
			       "this machine has no cycles, so dwell samples cpu-clock");
	}
}

static struct error *open_named_events(const struct setup *setup)
{
	events_fit_to_cpus(&setup->events->sampling, &setup->events->target.cpus);
	replace_missing_cycles(setup);
	return open_sampling(setup);
}

static bool has_tracepoint(const struct event_list *list, const char *name)
{
	vec_each(event, &list->all)
		if (event->tracepoint && !strcmp(event->tracepoint, name))
			return true;
	return false;
}

static struct error *add_tracepoint(const struct setup *setup, const char *name, const char *terms)
{
	autofree char *text = xasprintf("%s/%s/", name, terms);

	if (has_tracepoint(&setup->events->sampling, name))
		return NULL;
	events_parse_optional(&setup->events->sampling, text);
	return open_sampling(setup);
}

static struct error *open_wait_events(const struct setup *setup)
{
	struct event_list *list = &setup->events->sampling;

	TRY(add_tracepoint(setup, "sched:sched_switch", "period=1"));
	/* A waker's stack bytes are worth taking only if they stay out of the file. */
	TRY(add_tracepoint(setup, "sched:sched_waking",
			   call_graph_of(setup, NULL).mode == CALL_GRAPH_UNWIND
				   ? "period=1"
				   : "period=1,call-graph=fp"));
	/* A thread that returns with no migration cannot have run on a CPU that is left out. */
	if (setup->events->target.cpus.count < (size_t)sysconf(_SC_NPROCESSORS_ONLN)) {
		events_parse_optional(
			list, "cpu-migrations/period=1,call-graph=no,name=cpu-migrations/ukh");
		TRY(open_sampling(setup));
	}
	if (has_tracepoint(list, "sched:sched_switch"))
		return NULL;

	size_t before = list->all.count;

	/* A switch happens in the kernel, so narrowed to :u this would give no samples. */
	events_parse_optional(list, "context-switches/period=1,name=context-switches/ukh");
	TRY(open_sampling(setup));
	if (list->all.count == before && !setup->options->caller_tells_of_gaps)
		report_warning(
			setup->options->reporter,
			"waits get their stacks from a look every 4 ms, so most shorter ones "
			"will have no stacks. CAP_PERFMON or 'sysctl "
			"kernel.perf_event_paranoid=1' gives every wait its stack, with the "
			"kernel's frames, and root adds who woke it");
	return NULL;
}

static struct error *open_call_events(const struct setup *setup)
{
	struct recorded_events *events = setup->events;

	vec_each(event, &events->probes.events.all)
		vec_push(&events->sampling.all, *event);
	events->probes.events.all.count = 0;
	TRY(open_sampling(setup));
	if (!events->probes.group.name)
		return NULL;
	return probe_anchors_open(&events->anchors, &events->sampling, &events->target,
				  setup->on_exec);
}

static struct error *add_dummy(const struct setup *setup, struct event_list *list,
			       struct perf_event_attr **attr)
{
	TRY(events_parse(list, "dummy/period=1/u"));
	*attr = &vec_last(&list->all).attr;
	(*attr)->sample_type = recorded_sample_type(setup->events) & TRAILER_FIELDS;
	set_common(setup, *attr);
	return NULL;
}

static struct error *open_switches(const struct setup *setup)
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

static bool any_samples(const struct recorded_events *events, uint64_t field)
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

static struct error *open_tracking(const struct setup *setup)
{
	struct recorded_events *events = setup->events;
	struct perf_event_attr *attr;

	events->tracked = events->target;
	events->tracked.cpus = (cpu_list){ 0 };
	TRY(cpus_online(&events->tracked.cpus));
	TRY(add_dummy(setup, &events->tracking, &attr));
	/* Not build_id: the kernel would flag the maps of other recorders too, which hold none. */
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = recorded_events_watch_kernel(events);
	/* perf's unwinder reads its tables through the maps of a binary's data. */
	attr->mmap_data = any_samples(events, PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER);
	attr->wakeup_watermark = 1;
	return events_open(&events->tracking, &events->tracked, true);
}

/* Tracepoints and copies of stacks fill the usual ring in a millisecond. */
static size_t default_ring_size(const struct recorded_events *events)
{
	size_t size = USUAL_RING, largest = LARGEST_DEFAULT_RING;
	size_t all = all_default_rings();

	vec_each(event, &events->sampling.all)
		if (event->tracepoint && event->call_graph.mode == CALL_GRAPH_UNWIND)
			largest = LARGEST_UNWOUND_RING;
	if (any_samples(events, PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER))
		while (size < largest && 2 * size * events->target.cpus.count <= all)
			size *= 2;
	return size;
}

/* Shrinks the rings whose size the user did not choose until they may all be locked. */
static struct error *map_rings(struct recorded_events *events, size_t chosen)
{
	size_t samples = chosen ?: default_ring_size(events), tracking = TRACKING_RING;

	for (;;) {
		struct error *error = rings_map(&events->tracking_rings, &events->tracking,
						&events->tracked, tracking)
					      ?: rings_map(&events->sample_rings, &events->sampling,
							   &events->target, samples)
					      ?: cpu_paths_map(&events->paths, samples);
		size_t *shrinking =
			chosen || samples <= SMALLEST_DEFAULT_RING ? &tracking : &samples;

		if (!error || (error->code != EPERM && error->code != ENOMEM) ||
		    *shrinking <= (size_t)getpagesize())
			return error;
		error_free(error);
		rings_unmap(&events->tracking_rings);
		rings_unmap(&events->sample_rings);
		rings_unmap(&events->paths.rings);
		*shrinking /= 2;
	}
}

static void note_ids_leaving_dwell_out(struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		vec_each(handle, &event->handles)
			if (handle->fd >= 0 && leaves_dwell_out(events, event))
				intmap_put(&events->leaving_dwell_out, handle->id, event);
}

static bool any_narrowed(const struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		if (event->is_narrowed)
			return true;
	return false;
}

static void warn_of_limits(const struct setup *setup)
{
	const struct record_options *options = setup->options;

	if (any_narrowed(setup->events) && !options->caller_tells_of_gaps)
		report_warning(options->reporter,
			       "what happens in the kernel is left out: that needs CAP_PERFMON or "
			       "'sysctl kernel.perf_event_paranoid=1'");
	if (options->frequency > setup->highest_frequency && options->frequency != UINT64_MAX)
		report_warning(options->reporter,
			       "sampling at %" PRIu64
			       " Hz, which is kernel.perf_event_max_sample_rate",
			       setup->highest_frequency);
	if (setup->events->target.inherit && any_samples(setup->events, PERF_SAMPLE_READ))
		report_warning(
			options->reporter,
			"events with :S leave out the threads and processes that start later");
}

static struct error *check_options_took_effect(const struct setup *setup)
{
	const struct record_options *options = setup->options;

	if (options->branch_filter && !any_samples(setup->events, PERF_SAMPLE_BRANCH_STACK))
		return error_new("-b and -j need a hardware event, such as cycles");
	if ((options->user_stacks_only || options->kernel_stacks_only) &&
	    !any_samples(setup->events, PERF_SAMPLE_CALLCHAIN))
		return error_new(
			"--user-callchains and --kernel-callchains need -g or --call-graph");
	return NULL;
}

struct error *recorded_events_open(struct recorded_events *events, struct record_options *options,
				   pid_t workload)
{
	struct utsname host;

	uname(&host);
	struct setup setup = {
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

	setup.wake_size = wake_size(&setup);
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
	note_ids_leaving_dwell_out(events);
	cpu_paths_init(&events->paths, &events->sampling, &events->target);
	warn_of_limits(&setup);
	return map_rings(events, options->ring_size);
}

void recorded_events_close(struct recorded_events *events)
{
	cpu_paths_close(&events->paths, events->options ? events->options->reporter : NULL);
	rings_unmap(&events->tracking_rings);
	rings_unmap(&events->sample_rings);
	events_free(&events->tracking);
	events_free(&events->sampling);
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
