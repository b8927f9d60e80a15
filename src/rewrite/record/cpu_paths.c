#include "rewrite/record/cpu_paths.h"

#include <sys/utsname.h>

#include "analysis/syscalls/syscall_types.h"
#include "base/text.h"
#include "capture/side_records.h"
#include "format/losses.h"
#include "rewrite/record/drained_records.h"

enum {
	LARGEST_RING = 4 << 20,
	/* In a sample's raw part: after its size, and the fields that all tracepoints have. */
	CALL_NUMBER_OFFSET = 4 + 8,
};

static void note_ids(struct intmap *map, struct live_event *event)
{
	vec_each(handle, &event->handles)
		if (handle->fd >= 0)
			intmap_put(map, handle->id, event);
}

void cpu_paths_init(struct cpu_paths *paths, const struct event_list *list,
		    const struct target *target)
{
	struct live_event *event = list->all.items;
	struct utsname host;

	while (event < &vec_last(&list->all) && !event->is_cpu_wide)
		event++;
	if (!event->is_cpu_wide)
		return;
	uname(&host);

	const struct syscall_table *table = arch_syscalls(arch_from_name(host.machine), false);

	paths->target = target_of_cpus(&target->cpus);
	paths->events.all.items = event;
	for (; event->is_cpu_wide; event++, paths->events.all.count++) {
		const char *name = after_prefix(event->tracepoint, "syscalls:sys_enter_");

		note_ids(&paths->events_by_id, event);
		intmap_put(&paths->events_by_call, (uint32_t)syscall_number(table, name), event);
	}
	note_ids(&paths->entries_by_id, event); /* raw_syscalls:sys_enter comes next. */
}

struct error *cpu_paths_map(struct cpu_paths *paths, size_t size)
{
	return rings_map(&paths->rings, &paths->events, &paths->target, MIN(size, LARGEST_RING));
}

/* The kernel's count is mostly of other processes' paths, so it says only whether to look. */
static bool has_lost_any(const struct cpu_paths *paths)
{
	for (size_t cpu = 0; cpu < paths->rings.count; cpu++)
		vec_each(event, &paths->events.all)
			if (event_lost_on_cpu(event, &paths->target, cpu))
				return true;
	return false;
}

void cpu_paths_close(struct cpu_paths *paths, const struct reporter *reporter)
{
	uint64_t missing = sieve_entries_without_path(&paths->sieve);

	if (missing && has_lost_any(paths))
		report_warning(reporter,
			       "the paths of %" PRIu64 " call%s were lost, as those of all "
			       "processes filled the buffers; DWELL_PATH_EVENTS=tasks takes only "
			       "the program's",
			       missing, plural(missing));
	rings_unmap(&paths->rings);
	intmap_free(&paths->entries_by_id);
	intmap_free(&paths->events_by_id);
	intmap_free(&paths->events_by_call);
	sieve_free(&paths->sieve);
}

/* NULL unless the record is a sample of one of `events`. */
static const uint8_t *find_call_number(const struct intmap *events,
				       const struct identified_sample *sample)
{
	const struct live_event *event =
		sample->header.type == PERF_RECORD_SAMPLE ? intmap_get(events, sample->id) : NULL;

	if (!event)
		return NULL;

	uint64_t type = event->attr.sample_type;
	const uint64_t *word = (const uint64_t *)(sample + 1);

	word += __builtin_popcountll(type &
				     (PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_CALLCHAIN)
		word += 1 + *word;
	return (const uint8_t *)word + CALL_NUMBER_OFFSET;
}

void cpu_paths_see_samples(struct cpu_paths *paths, struct bytes records)
{
	if (!paths->rings.count)
		return;
	records_each(header, records) {
		const struct identified_sample *sample = (const void *)header;
		const uint8_t *number = find_call_number(&paths->entries_by_id, sample);
		unsigned long call;

		if (!number)
			continue;
		memcpy(&call, number, sizeof(call));
		if (intmap_get(&paths->events_by_call, call))
			sieve_add_entry(&paths->sieve, sample, (uint32_t)call);
	}
}

void cpu_paths_empty_rings(struct cpu_paths *paths, uint8_t *spare)
{
	vec_each(ring, &paths->rings) {
		uint64_t head = ring_head(ring);

		for (struct bytes run; (run = ring_peek(ring, head, spare)).size;) {
			const struct identified_sample *sample = (const void *)run.data;
			const uint8_t *number = find_call_number(&paths->events_by_id, sample);

			if (number)
				sieve_add_path(&paths->sieve, sample, *(const uint32_t *)number);
			ring_release(ring, sample->header.size);
		}
	}
}

void cpu_paths_see_side_record(struct cpu_paths *paths, const struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);

	if (!paths->rings.count)
		return;
	if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT)
		sieve_add_birth_or_death(&paths->sieve, task->tid, task->time);
	else if (header->type == PERF_RECORD_LOST && header->misc & MISC_LOST_NAMES)
		paths->sieve.has_missed_births = true;
}
