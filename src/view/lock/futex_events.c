#include "view/lock/futex_events.h"

#include "view/trace/events.h"

/* A wait with a time limit goes on as restart_syscall after a stop, or after a tracer attaches. */
static struct error *add_filtered_calls(struct record_options *options)
{
	scoped(selection_free) struct syscall_selection calls = { 0 };
	const struct trace_capture capture = { .no_paths = true, .cpus = options->target.cpus };

	selection_add(&calls, "futex*,restart_syscall");
	return trace_add_events(&options->events, &calls, &capture);
}

/*
 * With a filter the recorder cannot tell whose exits it will see, and so keeps no call that was
 * under way on attaching. These need none, but miss 32-bit processes, and not every kernel has
 * them.
 */
static bool add_named_calls(struct event_list *list)
{
	struct error *error =
		events_parse(list, "syscalls:sys_enter_futex,"
				   "syscalls:sys_exit_futex/call-graph=no/,"
				   "syscalls:sys_enter_restart_syscall/call-graph=no/,"
				   "syscalls:sys_exit_restart_syscall/call-graph=no/");
	bool has_them = !error;

	error_free(error);
	return has_them;
}

struct error *futex_add_events(struct record_options *options)
{
	struct event_list *list = &options->events;
	bool attaches = options->target.pids || options->target.tids;
	size_t entry = list->all.count;

	if (!attaches || !add_named_calls(list))
		TRY(add_filtered_calls(options));
	if (!options->call_graph.mode)
		list->all.items[entry].call_graph.mode = CALL_GRAPH_UNWIND;
	return events_parse(list, "sched:sched_waking/call-graph=no/");
}
