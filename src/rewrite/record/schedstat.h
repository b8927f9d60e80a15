/*
 * A recording of chosen threads lacks their wake-ups by timers, devices and other processes. The
 * kernel totals each thread's time on a run queue, so reading that often tells sleep from waiting
 * for a CPU, and watches nothing else. The same looks find the threads to take snapshots of, and
 * those that have long waited for a lock.
 */
#pragma once

#include "rewrite/record/lock_watch.h"
#include "rewrite/record/snapshots.h"

/* All zeros is one that has not started, and does nothing. */
struct schedstat_poller {
	VEC(struct polled_thread *) threads;
	struct intmap by_tid;
	size_t next; /* whose turn it is */
	bool is_started, inherits;
	clockid_t clock;
	uint64_t clock_offset, sample_type;
	uint64_t due;
	bool has_seen_runs; /* in this pass */
	struct snapshotter snapshots;
	struct lock_watch locks;
	struct outbuf records; /* for the caller to take */
};

/* Once sampling has started. Totals are read only for a recording of chosen threads' switches. */
void schedstat_start(struct schedstat_poller *poller, const struct recorded_events *events);
void schedstat_free(struct schedstat_poller *poller);
/* Follows the forks and exits among the records that the kernel gives. */
void schedstat_see_record(struct schedstat_poller *poller, const struct perf_event_header *header);
/* Reads a thread that is ending, before it is gone. */
void schedstat_read_last(struct schedstat_poller *poller, uint32_t tid);
/* Reads those that are due, and returns in how many milliseconds to call again. */
unsigned schedstat_poll(struct schedstat_poller *poller);
/* For a file that ended just after `time`: tells of the threads that were asleep then. */
void schedstat_tell_sleepers(struct schedstat_poller *poller, uint64_t time);
/* Reads every thread for the last time, and stops. */
void schedstat_finish(struct schedstat_poller *poller);
/* For a recording that ended at `time`: tells of threads as they were last seen, and stops. */
void schedstat_finish_at(struct schedstat_poller *poller, uint64_t time);
