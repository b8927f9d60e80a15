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

void syscall_doubts_init(struct syscall_doubts *doubts, const struct session *session)
{
	const struct header *header = session->header;
	size_t cpu_count = MIN(header->cpus_available ?: MOST_CPUS, MOST_CPUS);

	doubts->misses_cpus = scope_leaves_out_cpus(header);
	doubts->arrivals = doubts->misses_cpus ? find_migrations(header) : NULL;
	doubts->workers = session->workers;
	doubts->by_worker = xcalloc(doubts->workers, sizeof(*doubts->by_worker));
	/* The spare room keeps two workers' times off one cache line. */
	for (unsigned i = 0; i < doubts->workers; i++)
		doubts->by_worker[i] =
			(struct cpu_sightings){ xcalloc(cpu_count + CACHE_LINE / sizeof(uint64_t),
							sizeof(uint64_t)),
						cpu_count };
}

void syscall_doubts_free(struct syscall_doubts *doubts)
{
	for (unsigned i = 0; i < doubts->workers; i++) {
		free(doubts->by_worker[i].last_times);
		vec_free(&doubts->by_worker[i].leavers);
	}
	free(doubts->by_worker);
}

static void drop_cleared(struct cpu_sightings *seen)
{
	seen->leavers_kept = 0;
	vec_each(leaver, &seen->leavers)
		if (leaver->end > seen->last_times[leaver->cpu])
			seen->leavers.items[seen->leavers_kept++] = *leaver;
	seen->leavers.count = seen->leavers_kept;
}

void sightings_add_leaver(struct cpu_sightings *seen, struct leaver leaver)
{
	if (leaver.cpu >= seen->cpu_count)
		return;
	if (seen->leavers.count > 2 * seen->leavers_kept)
		drop_cleared(seen);
	vec_push(&seen->leavers, leaver);
}

/* The kernel tells of a loss only when it is over, and by then these calls have been yielded. */
void syscall_doubts_see_loss(struct syscall_doubts *doubts, const struct record *lost)
{
	if (loss_spares_samples(lost))
		return;
	doubts->lost_told += record_lost_count(lost);
	if ((size_t)lost->cpu >= doubts->by_worker->cpu_count)
		return;

	struct cpu_sightings *end = doubts->by_worker + doubts->workers;
	uint64_t last_time = 0;

	for (const struct cpu_sightings *seen = doubts->by_worker; seen < end; seen++)
		last_time = MAX(last_time, seen->last_times[lost->cpu]);
	for (struct cpu_sightings *seen = doubts->by_worker; seen < end; seen++) {
		vec_each(leaver, &seen->leavers) {
			if (leaver->cpu != (uint32_t)lost->cpu)
				continue;
			doubts->calls_across_losses += leaver->end > last_time;
			doubts->time_across_losses += leaver->end > last_time ? leaver->length : 0;
			leaver->end = 0;
		}
		drop_cleared(seen);
	}
}

bool syscall_doubts_lost_at_end(const struct syscall_doubts *doubts, const struct session *session)
{
	return session->quality.lost > doubts->lost_told;
}

void syscall_doubts_report(const struct syscall_doubts *doubts, const struct reporter *reporter)
{
	uint64_t count = doubts->calls_across_losses;

	if (count)
		report_warning(reporter,
			       "%.3f ms in %" PRIu64 " system call%s is in doubt: each left a CPU "
			       "that was losing events, and may be several calls shown as one",
			       (double)doubts->time_across_losses / NS_PER_MS, count,
			       plural(count));
	if (doubts->misses_cpus && !doubts->arrivals)
		report_warning(reporter,
			       "only some CPUs were recorded, so where a thread left them and came "
			       "back, several system calls may be shown as one; 'dwell trace "
			       "record -C' tells them apart");
}
