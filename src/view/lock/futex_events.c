#include "view/lock/futex_events.h"

#include "view/trace/events.h"

struct error *futex_add_events(struct record_options *options)
{
	scoped(selection_free) struct syscall_selection calls = { 0 };
	const struct trace_capture capture = { .no_paths = true, .cpus = options->target.cpus };
	struct event_list *list = &options->events;
	size_t entry = list->all.count;

	/* A wait with a time limit goes on as restart_syscall after a stop. */
	selection_add(&calls, "futex*,restart_syscall");
	TRY(trace_add_events(list, &calls, &capture));
	if (!options->call_graph.mode)
		list->all.items[entry].call_graph.mode = CALL_GRAPH_UNWIND;
	return events_parse(list, "sched:sched_waking/call-graph=no/");
}
