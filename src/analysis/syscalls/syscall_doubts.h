/* The ways in which an entry can meet a later call's exit, with nothing between them recorded. */
#pragma once

#include "analysis/syscalls/syscalls.h"

/* A call that ended on another CPU than it began on. */
struct leaver {
	uint64_t end, length;
	uint32_t cpu; /* that it left */
};

/* What one worker has seen. A call is in doubt until the CPU that it left has a later sample. */
struct cpu_sightings {
	uint64_t *last_times; /* by CPU */
	size_t cpu_count;
	VEC(struct leaver) leavers;
	size_t leavers_kept;
};

struct syscall_doubts {
	bool misses_cpus;
	/* If so, the event that tells when a thread comes back from another CPU; or NULL. */
	const struct event *arrivals;
	uint64_t lost_told;
	uint64_t calls_across_losses, time_across_losses;
	struct cpu_sightings *by_worker;
	unsigned workers;
};

void syscall_doubts_init(struct syscall_doubts *doubts, const struct session *session);
void syscall_doubts_free(struct syscall_doubts *doubts);

/* For each entry and exit. */
static inline void sightings_add_sample(struct cpu_sightings *seen, const struct record *sample)
{
	if ((size_t)sample->cpu < seen->cpu_count)
		seen->last_times[sample->cpu] = MAX(seen->last_times[sample->cpu], sample->time);
}

void sightings_add_leaver(struct cpu_sightings *seen, struct leaver leaver);

void syscall_doubts_see_loss(struct syscall_doubts *doubts, const struct record *lost);
/* At the end: whether events were lost that no later record on their CPU could tell of. */
bool syscall_doubts_lost_at_end(const struct syscall_doubts *doubts, const struct session *session);
void syscall_doubts_report(const struct syscall_doubts *doubts, const struct reporter *reporter);
