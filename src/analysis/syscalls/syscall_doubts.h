/* The ways in which an entry can meet a later call's exit, with nothing between them recorded. */
#pragma once

#include "analysis/syscalls/syscalls.h"

/* Calls that left a CPU and have ended, since the last sample from that CPU. */
struct leavers {
	uint64_t count, time;
};

struct syscall_doubts {
	bool misses_cpus;
	/* If so, the event that tells when a thread comes back from another CPU; or NULL. */
	const struct event *arrivals;

	uint64_t lost_told;
	struct leavers *by_cpu, across_losses;
	size_t cpu_count;
};

void syscall_doubts_init(struct syscall_doubts *doubts, const struct header *header);
void syscall_doubts_free(struct syscall_doubts *doubts);

/* For each entry and exit, before syscall_doubts_see_pair(). */
static inline void syscall_doubts_see_sample(struct syscall_doubts *doubts, int32_t cpu)
{
	if ((size_t)cpu < doubts->cpu_count)
		doubts->by_cpu[cpu] = (struct leavers){ 0 };
}

static inline void syscall_doubts_see_pair(struct syscall_doubts *doubts, int32_t entry_cpu,
					   int32_t exit_cpu, uint64_t length)
{
	if (entry_cpu != exit_cpu && (size_t)entry_cpu < doubts->cpu_count) {
		doubts->by_cpu[entry_cpu].count++;
		doubts->by_cpu[entry_cpu].time += length;
	}
}

void syscall_doubts_see_loss(struct syscall_doubts *doubts, const struct record *lost);
/* At the end: whether events were lost that no later record on their CPU could tell of. */
bool syscall_doubts_lost_at_end(const struct syscall_doubts *doubts, const struct session *session);
void syscall_doubts_report(const struct syscall_doubts *doubts, const struct reporter *reporter);
