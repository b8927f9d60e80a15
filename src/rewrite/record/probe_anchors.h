/*
 * Keeps uprobes in the processes that inherit them.
 *
 * The kernel keeps a uprobe in a process only while some event on it was made for one of that
 * process's living threads. But at a switch between relatives it trades their events, to save time.
 * When one of them then exits, the other is left with a dead task's, and its probes are taken out.
 *
 * Since Linux 6.12, tasks never trade while they have an inherited event whose samples would hold
 * counts. On older kernels each new process gets an event of its own as soon as its fork is heard
 * of, which stops its trades and puts back its probes.
 */
#pragma once

#include "base/hash.h"
#include "capture/open.h"

/* All zeros is none. */
struct probe_anchors {
	struct event_list inherited; /* one counter, of the watched tasks' CPU time */
	cpu_list any_cpu;
	VEC(uint64_t) tracepoints; /* for events of a process's own; empty if none are needed */
	struct intmap by_process;
};

/* `probes` are the events of --calls. */
struct error *probe_anchors_open(struct probe_anchors *anchors, const struct event_list *probes,
				 const struct target *target, bool on_exec);
void probe_anchors_see_record(struct probe_anchors *anchors,
			      const struct perf_event_header *header);
void probe_anchors_close(struct probe_anchors *anchors);
