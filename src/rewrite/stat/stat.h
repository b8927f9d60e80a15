/* Counts live, and writes the counts as a recording. */
#pragma once

#include "base/sink.h"
#include "capture/control.h"
#include "capture/counters.h"
#include "capture/workload.h"

struct counting_options {
	struct event_list events; /* which stay the caller's to free */
	struct target_options target;
	char *const *workload;	    /* ended by NULL, which may be its first word */
	char *const *command_line;  /* dwell's own, to be stored */
	const char *before, *after; /* shell commands around each run; or NULL */

	enum aggregation aggregation; /* by thread with -a, it is every thread that is counted */
	const char *metrics;	      /* to show, by name, with commas; or NULL */
	bool scales;
	bool syncs;	 /* before each run */
	bool times_only; /* the events are never opened */
	unsigned runs;	 /* each is a round; 0 to go on until stopped */
	unsigned interval_ms, interval_count, timeout_ms, delay_ms; /* each 0 for none */
	struct control_options control;

	/* Each is NULL if it is not wanted. At most one of the first two is set. */
	const char *path;	    /* a file to keep */
	const struct sink *pipe;    /* standard output */
	const struct sink *display; /* a pipe to whatever prints the counts */
	const struct sink *old_log; /* a regular file, to empty once counting has started */
	const struct reporter *reporter;
};

/* How the last run of the workload ended. */
struct counting_summary {
	int status, signal;
};

/*
 * Counts until the workload or the target ends, the time is up, a signal asks for a stop or a
 * reader goes away. Each round is written as it ends. A run that fails to start leaves any file
 * that is at the path alone. A workload outlives a recording that cannot be written.
 */
struct error *count_live(struct counting_options *options, struct run_signals *signals,
			 struct control *control, struct counting_summary *summary);
