#include "rewrite/record/event_attrs.h"

#include "format/call_events.h"

enum {
	DEFAULT_STACK_BYTES = 8192,
	DEFAULT_UNWOUND_BYTES = 32768, /* These never reach the file. */
};

static void set_rate(const struct event_setup *setup, struct live_event *event)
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

struct call_graph setup_call_graph(const struct event_setup *setup, const struct live_event *event)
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

/* What events that share a file must agree on. */
void setup_common_attr(const struct event_setup *setup, struct perf_event_attr *attr)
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
	setup_common_attr(setup, attr);
	set_rate(setup, event);
	TRY(set_stacks(setup, event));
	set_counts(event);
	return NULL;
}
