/*
 * The tables of `dwell sched`, in perf's layout, from the schedule analysis's turns. dwell's own
 * columns come after perf's. A time that the recording does not show is "?", and in no sum.
 */
#pragma once

#include "base/sink.h"
#include "model/session.h"

struct latency_options {
	const char *sort; /* or NULL */
	bool by_thread;
};

struct timehist_options {
	bool only_summary, with_summary;
	bool wakeups, migrations, next, state, cpu_visual;
	bool hides_stacks, shows_priorities, pre_migrations, only_idle;
	const char *priorities; /* a list to keep; or NULL */
	unsigned most_frames;
};

struct cpu_map_options {
	bool is_compact; /* only the CPUs that have switched so far */
};

struct error *sched_map(struct session *session, const struct cpu_map_options *options,
			const struct sink *output);
struct error *sched_latency(struct session *session, const struct latency_options *options,
			    const struct sink *output);
struct error *sched_timehist(struct session *session, const struct timehist_options *options,
			     const struct sink *output);
