#include "rewrite/record/event_attrs.h"

#include "format/call_events.h"
#include "format/generic_events.h"
#include "rewrite/record/go_target.h"

enum {
	DEFAULT_STACK_BYTES = 8192,
	DEFAULT_UNWOUND_BYTES = 32768, /* These never reach the file. */
};

static bool is_kernel_event(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	       attr->type == PERF_TYPE_BREAKPOINT;
}

static void set_rate(const struct event_setup *setup, struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct perf_event_attr *attr = &event->attr;
	bool counts_each = event->tracepoint || attr->type == PERF_TYPE_BREAKPOINT;

	if (options->no_samples) {
		attr->freq = attr->sample_period = 0;
		return;
	}
	if (!attr->sample_period) {
		attr->freq = !options->period && (options->frequency || !counts_each);
		attr->sample_period = attr->freq ? MIN(options->frequency ?: DEFAULT_FREQUENCY,
						       setup->highest_frequency) :
						   options->period ?: 1;
	}
	/* Asked for the period too, the kernel samples a software event each time it counts. */
	if (attr->freq || (attr->sample_period == 1 && (counts_each || options->periods)) ||
	    (options->periods && (!is_kernel_event(attr) || attr_is_clock(attr))))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

struct call_graph setup_call_graph(const struct event_setup *setup, const struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct call_graph call_graph =
		event && event->call_graph.mode ? event->call_graph : options->call_graph;

	if (!call_graph.mode && (options->off_cpu || options->runtime_names))
		call_graph.mode = setup->unwind_registers && !options->kernel_stacks_only
					  ? CALL_GRAPH_UNWIND
					  : CALL_GRAPH_FP;
	/* Only a PMU keeps branches. */
	if (call_graph.mode == CALL_GRAPH_LBR && event && is_kernel_event(&event->attr))
		call_graph.mode = CALL_GRAPH_FP;
	return call_graph;
}

static struct error *set_branch_call_stack(const struct record_options *options,
					   struct perf_event_attr *attr)
{
	if (options->branch_filter)
		return error_new("--call-graph lbr takes the registers that -b and -j need");
	if (attr->exclude_user || options->kernel_stacks_only)
		return error_new("lbr is for the user's stack; use -g for the kernel's alone");
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
				   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	return NULL;
}

static struct error *set_stacks(const struct event_setup *setup, struct live_event *event)
{
	struct call_graph call_graph = setup_call_graph(setup, event);
	struct perf_event_attr *attr = &event->attr;

	event->call_graph.mode = call_graph.mode;
	if (call_graph.mode == CALL_GRAPH_FP) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = attr->sample_max_stack ?: (uint16_t)call_graph.size;
		if (setup->chain_registers && !setup->options->kernel_stacks_only) {
			attr->sample_type |= PERF_SAMPLE_REGS_USER;
			attr->sample_regs_user |= setup->chain_registers;
		}
	} else if (call_graph.mode == CALL_GRAPH_LBR) {
		TRY(set_branch_call_stack(setup->options, attr));
	} else if (call_graph_copies_stack(call_graph)) {
		if (call_graph.mode == CALL_GRAPH_UNWIND && setup->options->user_registers)
			return error_new(
				"stacks that are unwound while recording keep no registers; "
				"give --user-regs with -g or --call-graph dwarf");
		if (!setup->unwind_registers)
			return error_new("dwell cannot unwind this architecture; use -g");
		if (setup->options->kernel_stacks_only)
			return error_new("dwarf and unwind are for the user's stack; "
					 "use -g with --kernel-callchains");
		attr->sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->exclude_callchain_user =
			call_graph.mode != CALL_GRAPH_UNWIND ||
			!target_runs_go(&setup->events->target, setup->options->workload);
		attr->sample_regs_user |= setup->unwind_registers;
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
	if (!options->branch_filter || is_kernel_event(attr))
		return;
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = options->branch_filter;
}

/* What events that share a file must agree on. */
void setup_common_attr(const struct event_setup *setup, struct perf_event_attr *attr)
{
	const struct record_options *options = setup->options;

	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	if (options->running_times || options->thread_counts)
		attr->read_format |= READ_FORMAT_TIMES;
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
		attr->sample_regs_intr = leader->attr.sample_regs_intr;
		attr->sample_stack_user = leader->attr.sample_stack_user;
	}
}

static uint64_t chosen_fields(const struct record_options *options)
{
	const struct {
		bool is_chosen;
		uint64_t bits;
	} fields[] = {
		{ options->data_addresses, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ options->physical_addresses, PERF_SAMPLE_PHYS_ADDR },
		{ options->weights, PERF_SAMPLE_WEIGHT },
		{ options->data_sources, PERF_SAMPLE_DATA_SRC },
		{ options->transactions, PERF_SAMPLE_TRANSACTION },
		{ options->data_page_sizes, PERF_SAMPLE_DATA_PAGE_SIZE },
		{ options->code_page_sizes, PERF_SAMPLE_CODE_PAGE_SIZE },
		{ options->identifiers, PERF_SAMPLE_IDENTIFIER },
		{ options->user_registers != 0, PERF_SAMPLE_REGS_USER },
		{ options->interrupt_registers != 0, PERF_SAMPLE_REGS_INTR },
		{ options->cgroups, PERF_SAMPLE_CGROUP },
		{ options->sample_cpu || options->off_cpu, PERF_SAMPLE_CPU },
	};
	uint64_t bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		bits |= fields[i].is_chosen ? fields[i].bits : 0;
	return bits;
}

struct error *setup_event_attr(const struct event_setup *setup, struct live_event *event)
{
	const struct record_options *options = setup->options;
	struct perf_event_attr *attr = &event->attr;

	if (event->tool)
		return error_new("%s has no samples; 'dwell stat' counts it", event->name);
	/* The optional events are dwell's own, such as those for waits, which need the kernel. */
	if ((options->all_user || options->all_kernel) && !event->is_optional &&
	    !attr_is_call_event(attr))
		event_keep_one_level(event, options->all_user);
	attr->sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | chosen_fields(options);
	if (setup->has_several_events)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (event->tracepoint || options->raw_samples)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (setup->events->target.kind == TARGET_CPUS)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->sample_regs_user = options->user_registers;
	attr->sample_regs_intr = options->interrupt_registers;
	attr->inherit_stat = options->thread_counts;
	set_branches(options, attr);
	setup_common_attr(setup, attr);
	set_rate(setup, event);
	TRY(set_stacks(setup, event));
	set_counts(event);
	return NULL;
}
