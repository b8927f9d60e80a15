/* The options that live commands share, and recording on behalf of other commands. */
#pragma once

#include "cli/command.h"
#include "rewrite/record/record.h"

struct error *option_add_events(void *target, const char *value);	  /* struct event_list */
struct error *option_add_libpfm_events(void *target, const char *value);  /* struct event_list */
struct error *option_add_filter(void *target, const char *value);	  /* struct event_list */
struct error *option_set_call_graph(void *target, const char *value);	  /* struct call_graph */
struct error *option_set_frame_pointers(void *target, const char *value); /* struct call_graph */
struct error *option_set_ring_size(void *target, const char *value);	  /* size_t */

/* Bytes with B, K, M or G; without one, a count of `plain_unit`. Not 0. */
struct error *parse_size(const char *text, uint64_t plain_unit, uint64_t *size);

/* clang-format off */
#define EVENT_OPTIONS(list) \
	OPTION_CALL('e', "event", VALUE_REQUIRED, "EVENTS", option_add_events, \
		    TYPED(struct event_list, list), "events, as 'dwell list' names them"), \
	OPTION_CALL(0, "pfm-events", VALUE_REQUIRED, "EVENTS", option_add_libpfm_events, \
		    TYPED(struct event_list, list), "events, as libpfm4 names them"), \
	OPTION_CALL(0, "filter", VALUE_REQUIRED, "FILTER", option_add_filter, \
		    TYPED(struct event_list, list), \
		    "narrow the tracepoints of the -e before it, as in 'fd == 2'")

/* These three take a struct target_options. */
#define TARGET_OPTIONS(target) \
	OPTION_STRING('p', "pid", "LIST", &(target)->pids, "watch these running processes"), \
	OPTION_FLAG(0, "descendants", &(target)->descendants, \
		    "with -p, also their descendants that are already running"), \
	OPTION_STRING('t', "tid", "LIST", &(target)->tids, "watch these running threads"), \
	OPTION_FLAG('a', "all-cpus", &(target)->all_cpus, \
		    "watch the whole system (the default with no command)"), \
	OPTION_STRING('C', "cpu", "LIST", &(target)->cpus, "watch these CPUs, such as 0,2-3")

#define USER_OPTION(target) \
	OPTION_STRING('u', "uid", "USER", &(target)->user, \
		      "watch this user's processes, and those that they start")

/* For `record` and `top`. Other commands have their own row for `no_inherit`. */
#define RECORDED_TARGET_OPTIONS(target) \
	TARGET_OPTIONS(target), \
	USER_OPTION(target), \
	OPTION_FLAG('i', "no-inherit", &(target)->no_inherit, \
		    "leave out the threads and processes that start later")

/* These two take a struct record_options. */
#define CALL_GRAPH_OPTIONS(options) \
	OPTION_CALL('g', NULL, VALUE_NONE, NULL, option_set_frame_pointers, \
		    &(options)->call_graph, "record stacks, by frame pointers"), \
	OPTION_CALL(0, "call-graph", VALUE_REQUIRED, "MODE", option_set_call_graph, \
		    &(options)->call_graph, \
		    "record stacks: fp[,FRAMES]; or, for code without frame\n" \
		    "pointers, unwind[,BYTES] (default: 32768), or dwarf[,BYTES]\n" \
		    "(default: 8192), which keeps the bytes in the file; or lbr")

#define RING_OPTION(options) \
	OPTION_CALL('m', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size, \
		    &(options)->ring_size, "each CPU's buffer, in pages or with B, K, M or G")

/* What `record` and `top` share beyond those. Takes a struct record_options. */
#define RECORDER_OPTIONS(options) \
	OPTION_FLAG(0, "all-cgroups", &(options)->cgroups, "record each sample's cgroup"), \
	OPTION_FLAG(0, "namespaces", &(options)->namespaces, "record each thread's namespaces"), \
	OPTION_UNSIGNED('r', "realtime", "PRIORITY", &(options)->realtime_priority, \
			"empty the buffers at this priority of SCHED_FIFO"), \
	OPTION_TUNING(0, "no-bpf-event", VALUE_NONE), \
	OPTION_TUNING(0, "num-thread-synthesize", VALUE_REQUIRED), \
	OPTION_TUNING(0, "proc-map-timeout", VALUE_REQUIRED)

#define GROUP_OPTION(flag) \
	OPTION_FLAG(0, "group", flag, "make one group of the events, as braces do")

#define PER_PROCESS_OPTION(flag) \
	OPTION_FLAG(0, "per-process", flag, "watch only the command and what it starts")
/* clang-format on */

/* For a command that watches the whole system unless it is given --per-process, -p, -t or -C. */
struct error *choose_system_or_process(bool per_process, struct record_options *options);

/* What a command such as `kmem record` adds to `dwell record`. Each may be NULL. */
struct record_additions {
	const struct option *options;
	/* Once the options are parsed and the workload is set, so never for --help. */
	struct error *(*settle)(void *self, struct record_options *options);
	void *self;
};

/* `name` is for the help: "trace record". */
struct error *record_command(const char *name, const struct record_additions *additions,
			     struct invocation *invocation);

/*
 * Where a new recording goes, given the value of -o or NULL in `path`. Either that becomes a
 * file's, or it becomes NULL and `pipe` is set to standard output.
 */
struct error *choose_recording_output(const char **path, const struct sink **pipe);

/* A recorder on a thread of its own, whose recording is read as it is made. */
struct live_recording;

/*
 * Takes the events, target, workload, command line and flags from `options`, and sets the rest.
 * Read `*fd` through pipeline_options.input.fd. Call it before starting any thread.
 */
struct error *live_recording_start(struct record_options *options, struct live_recording **live,
				   int *fd);
/*
 * Closes the descriptor, which stops the recorder if it still runs, and frees everything. Its error
 * is the cause of any that the reader met, so report it first. Takes NULL.
 */
struct error *live_recording_finish(struct live_recording *live, int *workload_status);
