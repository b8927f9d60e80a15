/* The events of a recording: what their samples hold, those that dwell adds, and their rings. */
#pragma once

#include "base/hash.h"
#include "capture/host_description.h"
#include "capture/ring.h"
#include "format/writer.h"
#include "rewrite/record/call_probes.h"
#include "rewrite/record/cpu_paths.h"
#include "rewrite/record/probe_anchors.h"
#include "rewrite/record/record.h"
#include "rewrite/record/thread_counts.h"

/*
 * Names, maps and forks come from a dummy event with rings of its own, so that a flood of samples
 * cannot push them out and the recorder hears of each binary at once. Switches come from another,
 * after the user's events. The file lists neither: their ids and flags are given to its first
 * event.
 */
struct recorded_events {
	const struct record_options *options; /* that they were opened with */
	struct event_list sampling, tracking;
	size_t listed; /* how many of `sampling` the file lists */
	struct target target;
	struct target tracked; /* the same, on every CPU: a map made on one is used on all */
	ring_list sample_rings, tracking_rings;
	struct cpu_paths paths;
	struct call_probes probes;
	struct probe_anchors anchors;
	struct thread_counts counts;
	uint64_t clock_offset; /* of dwell's time namespace, which records' times lack */

	/* In a system-wide recording, the ids of the tracepoints that leave dwell out. */
	struct intmap leaving_dwell_out;
	bool kernel_leaves_out_main_thread;
};

/* Takes over the options' events. `workload` is the pid of the held command, or 0. */
struct error *recorded_events_open(struct recorded_events *events, struct record_options *options,
				   pid_t workload);
void recorded_events_close(struct recorded_events *events);
struct error *recorded_events_describe(const struct recorded_events *events, struct writer *writer);
bool recorded_events_watch_kernel(const struct recorded_events *events);
/* Whether any has one of these PERF_SAMPLE_* fields. */
bool recorded_events_sample(const struct recorded_events *events, uint64_t field);

/* That of the first event, whose trailer side records have. */
static inline uint64_t recorded_sample_type(const struct recorded_events *events)
{
	return events->sampling.all.items[0].attr.sample_type;
}

static inline uint64_t recorded_time_now(const struct recorded_events *events)
{
	return machine_time(events->sampling.all.items[0].attr.clockid) - events->clock_offset;
}

/* Whether it is threads that are watched, on every CPU, so that one which is silent has not run. */
static inline bool watches_whole_threads(const struct recorded_events *events)
{
	return events->target.kind != TARGET_CPUS &&
	       events->target.cpus.count >= events->tracked.cpus.count;
}
