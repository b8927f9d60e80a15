/* The tracepoints that tracing system calls opens on the running kernel. */
#pragma once

#include "rewrite/record/record.h"
#include "view/trace/selection.h"

#define RUN_TIME_EVENT "sched:sched_stat_runtime"

struct trace_capture {
	bool no_paths;
	bool only_descriptor_paths; /* those that the names of descriptors depend on */
	bool buffers;		    /* the start of what is written, too */
	const char *cpus;	    /* those of -C, or NULL */
};

/*
 * Appends both ends of every call that is selected, and those entries that add strings. The kernel
 * is asked to leave out the calls that are not needed.
 */
struct error *trace_add_events(struct event_list *list, const struct syscall_selection *selection,
			       const struct trace_capture *capture);
/* Those of every call, for the options' CPUs. The events that carry paths must come first. */
struct error *trace_prepend_events(struct record_options *options, struct trace_capture capture);
