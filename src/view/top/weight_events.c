#include "view/top/weight_events.h"

#include "analysis/allocations/allocation_events.h"
#include "analysis/locks/kernel_locks.h"
#include "base/text.h"
#include "view/lock/futex_events.h"
#include "view/trace/events.h"
#include "view/trace/path_events.h"

enum weight_source {
	FROM_SAMPLES,
	FROM_SWITCHES,
	FROM_CALLS,
	FROM_LOCKS,
	FROM_ALLOCATIONS,
};

static enum weight_source source_of(const struct weight *weight)
{
	if (weight->is_per_event)
		return FROM_SAMPLES;
	if (!strcmp(weight->name, "lock-time"))
		return FROM_LOCKS;
	if (!strcmp(weight->name, "syscall-time"))
		return FROM_CALLS;
	return weight->unit == UNIT_BYTES ? FROM_ALLOCATIONS : FROM_SWITCHES;
}

/* What was allocated a minute ago and never freed would be missing. */
bool top_can_show(const struct weight *weight)
{
	return strcmp(weight->name, "live-bytes") != 0;
}

static struct error *find_weight(const char *name, const struct weight **found)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	weight_list known = weights_known();

	*found = NULL;
	vec_each(weight, &known) {
		if (weight_takes_argument(*weight) ? starts_with(name, (*weight)->name)
						   : !strcmp(name, (*weight)->name))
			*found = *weight;
		if (top_can_show(*weight))
			out_printf(&names, "%s%s", names.size ? ", " : "", (*weight)->name);
	}
	vec_free(&known);
	return *found ? NULL
		      : error_new("there is no weight '%s'; choose from %s", name,
				  outbuf_string(&names));
}

/* As in `lock record`, programs' locks are left out of the whole system, where they cost most. */
static struct error *add_locks(struct record_options *options)
{
	const struct target_options *target = &options->target;
	bool has_tasks = options->workload[0] || target->pids || target->tids || target->user;

	TRY(events_parse(&options->events, CONTENTION_BEGIN "," CONTENTION_END));
	if (has_tasks && !target->all_cpus && !target->cpus)
		TRY(futex_add_events(options));
	if (options->call_graph.mode == CALL_GRAPH_UNSET)
		options->call_graph.mode = CALL_GRAPH_FP;
	return NULL;
}

static void add_allocations(struct event_list *events)
{
	for (const struct allocation_tracepoint *known = allocation_tracepoints; known->name;
	     known++)
		if (known->allocator == ALLOCATOR_SLAB && known->freed_by)
			events_parse_optional(events, known->name);
}

struct error *top_record_weight(const char *name, struct record_options *options,
				bool *weighs_samples)
{
	const struct weight *weight;

	TRY(find_weight(name, &weight));

	enum weight_source source = source_of(weight);

	if (!top_can_show(weight))
		return error_new("top holds only the recent past, and %s needs all of it; use "
				 "'dwell kmem record'",
				 weight->name);
	if (source > FROM_SWITCHES && (options->frequency || options->period))
		return error_new("%s needs every event, so -F and -c do not apply", weight->name);
	if (source != FROM_SAMPLES && (options->all_user || options->all_kernel))
		return error_new("-K and -U choose among samples, so they do not go with %s",
				 weight->name);
	*weighs_samples = source == FROM_SAMPLES;
	options->off_cpu = source == FROM_SWITCHES;
	if (source == FROM_ALLOCATIONS)
		add_allocations(&options->events);
	if (source == FROM_LOCKS)
		return add_locks(options);
	if (source != FROM_CALLS)
		return NULL;
	return trace_prepend_events(options,
				    (struct trace_capture){ .only_descriptor_paths = true });
}
