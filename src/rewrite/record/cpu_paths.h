/*
 * The paths of system calls, from events that are open on whole CPUs while threads are watched.
 *
 * Those events see every process. They write to rings of their own, so that other processes cannot
 * push out a watched thread's calls, and nothing leaves those rings but through the sieve. They are
 * the first of the recording's events, and the file lists them as if they were inherited.
 */
#pragma once

#include "base/hash.h"
#include "base/reporter.h"
#include "capture/ring.h"
#include "rewrite/record/path_sieve.h"

/* All zeros, and no rings, if the recording has no such events. */
struct cpu_paths {
	struct event_list events; /* borrowed, as is the target */
	struct target target;
	ring_list rings;
	struct intmap entries_by_id, events_by_id, events_by_call;
	struct path_sieve sieve;
};

/* `list` is open, and will not change. */
void cpu_paths_init(struct cpu_paths *paths, const struct event_list *list,
		    const struct target *target);
/* As rings_map(), given the size of a ring of samples. */
struct error *cpu_paths_map(struct cpu_paths *paths, size_t size);
/* Warns if paths were lost. The events must still be open. */
void cpu_paths_close(struct cpu_paths *paths, const struct reporter *reporter);

/* A round is: the watched threads' samples, the rings here, the side records, sieve_end_round(). */
void cpu_paths_see_samples(struct cpu_paths *paths, struct bytes records);
void cpu_paths_empty_rings(struct cpu_paths *paths, uint8_t *spare);
void cpu_paths_see_side_record(struct cpu_paths *paths, const struct perf_event_header *header);
