/*
 * record -s: each thread's count of each event, in READ records, one for each CPU.
 *
 * The kernel writes those of a thread that inherited its events, as it exits. The threads that the
 * events were opened on get theirs from dwell at the end: an event's total, less what those records
 * told. That is right only if every heir has told its share, so otherwise they get none.
 */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "capture/open.h"

/* All zeros is for a recording without them. */
struct thread_counts {
	bool is_open;
	/* These are not inherited, which keeps a thread from trading its events with its heirs. */
	struct event_list anchors;
	struct intmap told; /* by an event's id */
	struct arena arena;
	uint64_t heirs;
};

void thread_counts_open(struct thread_counts *counts, const struct target *target);
void thread_counts_close(struct thread_counts *counts);
/* Takes any record of the kernel's but a sample. */
void thread_counts_see_record(struct thread_counts *counts, const struct perf_event_header *header);
/* After the last round. False if some threads are left with no count. */
bool thread_counts_finish(const struct thread_counts *counts, const struct live_event *event,
			  const struct target *target, uint64_t time, struct outbuf *out);
