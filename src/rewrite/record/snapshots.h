/*
 * Writes snapshots of blocked threads, for the waits that the kernel gives no sample of: those in
 * progress on attaching, and any that the poller finds where switches may not be sampled. A user
 * stack is unwound here, so no thread's memory reaches the file.
 */
#pragma once

#include "capture/thread_snapshot.h"
#include "rewrite/record/events.h"
#include "unwind/unwind.h"

/* Unwinds in the present maps of `pid`, which it adds to `input`. */
struct snapshot_unwinder {
	struct unwind_result (*unwind)(void *self, uint32_t pid, struct unwind_input *input,
				       uint64_t *ips, size_t most);
	void *self;
};

/* All zeros is one that has not started, and does nothing. */
struct snapshotter {
	struct snapshot_unwinder unwinder; /* for the recorder to set */
	thread_list owed;	    /* were there on attaching, and are yet to be looked at */
	bool stands_in_for_samples; /* waits should have stacks, and switches give none */
	bool keeps_calls;
	bool has_told_of_refusal;
	const struct reporter *reporter;
	uint64_t watched_since, sample_type;
	struct thread_snapshot latest;
};

/* Once sampling has started. */
void snapshots_start(struct snapshotter *self, const struct recorded_events *events);
/* After a loss, which ends every wait for a reader: owes each thread again, unless it is too soon.
 */
bool snapshots_renew(struct snapshotter *self, const struct recorded_events *events);
void snapshots_free(struct snapshotter *self);
/* Appends the records of a few of the owed threads, since the rings fill meanwhile. */
void snapshots_take_owed(struct snapshotter *self, struct outbuf *records);
/* Appends the thread's record; false if it is not blocked. */
bool snapshots_take(struct snapshotter *self, uint32_t pid, uint32_t tid, struct outbuf *records);
