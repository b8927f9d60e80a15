#include "analysis/syscalls/syscall_doubts.h"

#include "analysis/recording_scope.h"
#include "base/text.h"
#include "format/losses.h"

enum {
	MOST_CPUS = 8192
};

static const struct event *find_migrations(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_is_software(*event, PERF_COUNT_SW_CPU_MIGRATIONS) &&
		    !event_skips_occurrences(*event))
			return *event;
	return NULL;
}

void syscall_doubts_init(struct syscall_doubts *doubts, const struct header *header)
{
	doubts->misses_cpus = scope_leaves_out_cpus(header);
	doubts->arrivals = doubts->misses_cpus ? find_migrations(header) : NULL;
	doubts->cpu_count = MIN(header->cpus_available ?: MOST_CPUS, MOST_CPUS);
	doubts->by_cpu = xcalloc(doubts->cpu_count, sizeof(*doubts->by_cpu));
}

void syscall_doubts_free(struct syscall_doubts *doubts)
{
	free(doubts->by_cpu);
}

/* The kernel tells of a loss only when it is over, and by then these calls have been yielded. */
void syscall_doubts_see_loss(struct syscall_doubts *doubts, const struct record *lost)
{
	if (loss_spares_samples(lost))
		return;
	doubts->lost_told += record_lost_count(lost);
	if ((size_t)lost->cpu >= doubts->cpu_count)
		return;
	doubts->across_losses.count += doubts->by_cpu[lost->cpu].count;
	doubts->across_losses.time += doubts->by_cpu[lost->cpu].time;
	syscall_doubts_see_sample(doubts, lost->cpu);
}

bool syscall_doubts_lost_at_end(const struct syscall_doubts *doubts, const struct session *session)
{
	return session->quality.lost > doubts->lost_told;
}

void syscall_doubts_report(const struct syscall_doubts *doubts, const struct reporter *reporter)
{
	const struct leavers *leavers = &doubts->across_losses;

	if (leavers->count)
		report_warning(reporter,
			       "%.3f ms in %" PRIu64 " system call%s is in doubt: each left a CPU "
			       "that was losing events, and may be several calls shown as one",
			       (double)leavers->time / NS_PER_MS, leavers->count,
			       plural(leavers->count));
	if (doubts->misses_cpus && !doubts->arrivals)
		report_warning(reporter,
			       "only some CPUs were recorded, so where a thread left them and came "
			       "back, several system calls may be shown as one; 'dwell trace "
			       "record -C' tells them apart");
}
