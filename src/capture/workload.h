/* The command that a live command runs, and the signals that end the run. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/reporter.h"

/* SIGINT, SIGTERM, SIGHUP and SIGCHLD, held back and turned into something to poll. */
struct run_signals {
	int fd; /* readable when one has come */
	sigset_t previous_mask;
	bool is_open;
};

/* Call it before starting any thread, so that they all hold the signals back. */
struct error *run_signals_open(struct run_signals *signals);
/* Takes those that have come, without waiting. Returns one that asks for a stop, or 0. */
int run_signals_take(struct run_signals *signals);
/* Whether one that asks for a stop has come, and is yet to be taken. */
bool stop_signal_is_pending(void);
/* On the thread that opened them. Safe on all zeros. */
void run_signals_close(struct run_signals *signals);

/* All zeros is no command: one that starts at once, never ends by itself, and has status 0. */
struct workload {
	pid_t pid;
	const char *name;
	int channel; /* to the held child */
	bool is_held, has_started, has_ended, is_left;
	int status;	     /* once it has ended, as a shell gives it: 128 + N for signal N */
	int signal;	     /* that killed it, or 0 */
	struct rusage usage; /* once it has ended */
};

/* The descriptors of dwell's that become a command's standard ones. */
struct workload_streams {
	int input, output, errors;
};

/* dwell's own. Pass `output_to_errors` when standard output carries a recording. */
const struct workload_streams *workload_usual_streams(bool output_to_errors);
/*
 * Forks a child that waits to run `words`, so that events can be opened on it first. `settings` are
 * NAME=VALUE for its environment, ended by NULL; or NULL.
 */
struct error *workload_hold_with(struct workload *workload, char *const *words,
				 char *const *settings, const struct run_signals *signals,
				 const struct workload_streams *streams);

static inline struct error *workload_hold(struct workload *workload, char *const *words,
					  const struct run_signals *signals,
					  const struct workload_streams *streams)
{
	return workload_hold_with(workload, words, NULL, signals, streams);
}

/* Lets it exec, and fails if it could not. */
struct error *workload_start(struct workload *workload);
/* Does not wait. Ask after each run_signals_take(). */
bool workload_has_ended(struct workload *workload);
/*
 * For when watching it has failed, which is no reason to end it: says so, and waits for it to end
 * by itself or for a signal that asks for a stop.
 */
void workload_let_run(struct workload *workload, struct run_signals *signals,
		      const struct error *failure, const struct reporter *reporter);
/*
 * Ends and reaps it if it is still there: a held one never runs, and a running one gets SIGTERM,
 * then SIGKILL if another stop signal comes. To die of that SIGTERM counts as status 0.
 */
void workload_finish(struct workload *workload, struct run_signals *signals);
/* For a command that may be hung: if SIGTERM does not end it soon, says so and lets it be. */
void workload_finish_or_leave(struct workload *workload, struct run_signals *signals,
			      const struct reporter *reporter);
