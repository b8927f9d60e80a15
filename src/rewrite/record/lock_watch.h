/*
 * Writes the records of format/lock_record.h for threads that have been blocked for a while. So
 * they are there before whatever ends a hung program. The poller says when to look at a thread.
 */
#pragma once

#include "capture/futex_waits.h"
#include "capture/inner_tids.h"
#include "rewrite/record/events.h"

/* All zeros is one that has not started, and does nothing. */
struct lock_watch {
	const struct recorded_events *events;
	struct outbuf *records;
	struct intmap waits; /* by tid: the threads that were looked at since they last ran */
	struct inner_tids inner_tids;
	struct thread_snapshot snapshot;
};

void lock_watch_start(struct lock_watch *self, const struct recorded_events *events,
		      struct outbuf *records);
void lock_watch_free(struct lock_watch *self);
/* The thread has not run since the last look, if there was one. */
void lock_watch_look(struct lock_watch *self, uint32_t pid, uint32_t tid);
/* The thread has run, or is gone. */
void lock_watch_forget(struct lock_watch *self, uint32_t tid);
