/* The recorder: from the kernel's rings to a file or a pipe. */
#pragma once

#include <time.h>

#include "base/reporter.h"
#include "base/sink.h"
#include "capture/control.h"
#include "capture/events.h"
#include "capture/target.h"
#include "capture/workload.h"
#include "rewrite/record/series_options.h"

/* Milliseconds after the start at which the events go on, off, on again and so forth. */
typedef VEC(unsigned) toggle_times;

/* All zeros is the default for each. */
struct record_options {
	struct event_list events; /* which the recorder takes over; with none, it samples the CPU */
	struct target_options target;
	char *const *workload;				 /* ended by NULL; or NULL */
	const struct workload_streams *workload_streams; /* or NULL for dwell's own */
	bool runtime_names; /* see capture/runtime_support.h; only if the workload is the target */
	char *const *command_line; /* dwell's own, to be stored */

	const char *path;	    /* the file to write; or NULL for pipe format, to... */
	const struct sink *pipe;    /* ...this */
	bool low_latency;	    /* someone is reading as it happens */
	bool no_buffering;	    /* each record is written as it comes */
	unsigned realtime_priority; /* of the thread that empties the rings; or 0 */
	int compression_level;
	uint64_t max_size;
	struct series_options series;

	uint64_t frequency; /* UINT64_MAX for the highest allowed */
	uint64_t period;
	bool strict_frequency; /* one that is too high is refused, and not lowered */
	bool no_samples;
	bool thread_counts; /* see thread_counts.h */
	struct call_graph call_graph;
	bool data_addresses; /* -d */
	bool physical_addresses, weights, data_sources, transactions;
	bool data_page_sizes, code_page_sizes;
	bool periods, identifiers, running_times;
	uint64_t user_registers, interrupt_registers; /* as in arch/registers.h */
	bool cgroups, namespaces;
	bool data_maps, no_data_maps; /* otherwise, only with `data_addresses` */
	uint64_t branch_filter;	      /* PERF_SAMPLE_BRANCH_* bits */
	bool all_user, all_kernel;
	bool user_stacks_only, kernel_stacks_only;
	bool sample_cpu;
	bool raw_samples;
	bool switch_events;
	bool off_cpu;
	const char *calls;    /* FUNC[,FUNC...] to time; or NULL */
	size_t ring_size;     /* in bytes: a power of two, and at least a page */
	unsigned delay_ms;    /* or DELAY_UNTIL_ENABLED */
	toggle_times toggles; /* with DELAY_UNTIL_ENABLED */
	struct control_options control;
	bool has_clock; /* otherwise CLOCK_MONOTONIC */
	clockid_t clock;
	bool no_build_ids, no_cache;
	bool caches_all; /* even the binaries of processes that have no samples */
	/* For a command that may hang: see signal_cut.h and workload_finish_or_leave(). */
	bool ends_before_signal;

	bool lists_attrs;	   /* by `control.list_events`, once the events are open */
	bool caller_tells_of_gaps; /* losses, and events that this user may not have */
	const struct reporter *reporter;
};

struct record_summary {
	uint64_t size, samples, wakeups;
	uint64_t late_samples; /* that keep their stack bytes, as unwinding fell behind */
	uint64_t before_compression, after_compression;
	const char *other_path;	  /* if the file lost its own; it lasts as long as the recorder */
	const char *stamped_path; /* likewise, if it has the time in its name */
	const char *runtimes;	  /* likewise: what `runtime_names` did, as a clause; or NULL */
	int status;		  /* the workload's */
	bool is_written;	  /* there is a recording, even if an error cut it short */
	bool was_interrupted;	  /* by a signal */
};

struct recorder;

/*
 * Holds the workload and opens the events, and writes nothing yet. It holds back the signals that
 * stop a recording until it is closed, so call it before starting any thread. Close the recorder
 * even if this fails.
 */
struct error *recorder_open(struct record_options *options, struct recorder **recorder);
/* Whether an event of this name was opened. */
bool recorder_has_event(const struct recorder *recorder, const char *name);
/*
 * On any thread: starts the workload, and records until that or the target ends, or SIGINT, SIGTERM
 * or SIGHUP comes. If the output fails first, the workload is left to end by itself; but a reader
 * with `low_latency` may close the pipe to end the run, which gives the code EPIPE.
 */
struct error *recorder_run(struct recorder *recorder, struct record_summary *summary);
/* On the thread that opened it. Takes NULL. */
void recorder_close(struct recorder *recorder);
