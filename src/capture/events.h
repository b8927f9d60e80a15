/* The events that a live command is asked for: perf's event strings, turned into attrs. */
#pragma once

#include "base/error.h"
#include "capture/cpus.h"
#include "capture/tool_events.h"
#include "format/abi.h"

#define READ_FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct call_graph {
	enum {
		CALL_GRAPH_UNSET,
		CALL_GRAPH_NONE,
		CALL_GRAPH_FP,
		CALL_GRAPH_DWARF,
		CALL_GRAPH_UNWIND, /* as DWARF, and unwound by the recorder */
		CALL_GRAPH_LBR,	   /* from the PMU's stack of calls */
	} mode;
	uint32_t size; /* FP: the most frames; otherwise bytes of stack; 0 for the default */
};

static inline bool call_graph_copies_stack(struct call_graph call_graph)
{
	return call_graph.mode == CALL_GRAPH_DWARF || call_graph.mode == CALL_GRAPH_UNWIND;
}

/* "fp[,FRAMES]", "dwarf[,BYTES]", "unwind[,BYTES]", "lbr" or "no". */
struct error *call_graph_parse(const char *text, struct call_graph *call_graph);

/* An event as it is open on one CPU for one thread. */
struct event_handle {
	int fd; /* -1 if the event does not count on that CPU, or the thread has gone */
	uint64_t id;
};

struct live_event {
	struct perf_event_attr attr; /* with a period or frequency only if a term gave one */
	char *name;		     /* as perf shows it */
	char *tracepoint;	     /* "system:name", or NULL */
	char *filter;		     /* or NULL */
	char *unit;		     /* or NULL */
	double scale;		     /* a count times this is in `unit` */
	char *pmu;		     /* as sysfs names it; NULL if the kernel is left to choose */
	char *cgroup;		     /* that it is confined to; or NULL */
	cpu_list cpus;		     /* those its PMU counts on; empty for all */
	struct call_graph call_graph;
	enum tool_event tool;

	bool is_uncore;		/* it counts for a socket or the like, and never for a thread */
	bool is_one_of_several; /* that one name gave: for each kind of core, or each box of a PMU
				 */

	/* A group is a leader and the events straight after it. */
	uint32_t group_size; /* of a leader, itself included; otherwise 0 */
	char *group_name;    /* of a leader; or NULL */
	bool is_member;	     /* in a group, and not its leader */

	bool has_privilege_levels; /* :u, :k or :h was given, so they are not to be narrowed */
	bool most_precise;	   /* :P */
	bool reads_counts;	   /* :S */
	bool is_weak;		   /* :W; its group is broken up if it cannot be opened whole */
	bool sums_per_core;	   /* percore; `stat -A` shows the sum of the threads of a core */
	bool is_optional;	   /* events_open() goes on without it */
	bool is_cpu_wide;	   /* it is opened on the target's CPUs, for every thread there */
	bool excludes_recorder;	   /* --exclude-perf */
	bool replaces_cycles;	   /* which the machine lacks */

	bool is_off; /* by --control, so events_enable() passes over it */

	/* Set by events_open(). */
	bool is_open;
	bool is_narrowed;		  /* to user code, as the kernel allowed no more */
	VEC(struct event_handle) handles; /* see event_handle() */
};

struct event_list {
	VEC(struct live_event) all;
	size_t latest; /* where the events of the last string start */

	/* See capture/cgroups.h. */
	const char *common_cgroup; /* for events that are added later; or NULL */
	const char *last_cgroup;
	size_t cgroups_given, cgroups_spread;
};

/* Appends the events of a string such as "cycles:u,{cs,faults},sched:*", or none on failure. */
struct error *events_parse(struct event_list *list, const char *text);
/* Likewise, but they are marked optional, and a name that this kernel lacks adds nothing. */
void events_parse_optional(struct event_list *list, const char *text);
/* Likewise for names and modifiers as libpfm4 has them, such as "INST_RETIRED:ANY_P:u:c=1". */
struct error *events_parse_libpfm(struct event_list *list, const char *text);
/* Marks the tracepoints of the last string. */
struct error *events_exclude_recorder(struct event_list *list);
/* Narrows the tracepoints of the last string by a filter in the kernel's syntax. */
struct error *events_add_filter(struct event_list *list, const char *filter);
/* Closes and removes an event; a group that it led is broken up. */
void events_remove(struct event_list *list, size_t index);
/* Closes them too. All zeros is an empty list. */
void events_free(struct event_list *list);

/* Narrows one tracepoint, on top of any filter that it has. */
void event_add_filter(struct live_event *event, const char *filter);
/* For --all-user, or else --all-kernel. */
void event_keep_one_level(struct live_event *event, bool is_user);
/* Makes each event of a leader's group stand alone. */
void event_break_group(struct live_event *leader);
void event_close(struct live_event *event);

/* The leader of its group, or itself. The event must lie in a list. */
static inline struct live_event *event_leader(struct live_event *event)
{
	while (event->is_member)
		event--;
	return event;
}
