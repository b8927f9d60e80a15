#include "rewrite/record/thread_counts.h"

#include <unistd.h>

#include "capture/side_records.h"

/* With PERF_FORMAT_LOST, one more word follows. */
struct thread_reading {
	uint64_t value, enabled, running, id;
};

struct read_head {
	struct perf_event_header header;
	uint32_t pid, tid;
	struct thread_reading reading;
	uint64_t lost;
};

struct told_sum {
	struct thread_reading sum;
	uint64_t records;
};

void thread_counts_open(struct thread_counts *counts, const struct target *target)
{
	struct target alone = *target;
	int any_cpu = ANY_CPU;

	counts->is_open = target->kind != TARGET_CPUS;
	if (!target->inherit)
		return;
	alone.cpus = (cpu_list){ &any_cpu, 1 };
	alone.inherit = false;
	/* Before Linux 6.2, a thread's hardware events are traded apart from the rest. */
	events_parse_optional(&counts->anchors, "dummy:u,cycles:u");
	error_free(events_open(&counts->anchors, &alone, false));
}

void thread_counts_close(struct thread_counts *counts)
{
	events_free(&counts->anchors);
	intmap_free(&counts->told);
	arena_free(&counts->arena);
}

void thread_counts_see_record(struct thread_counts *counts, const struct perf_event_header *header)
{
	if (!counts->is_open || header->misc)
		return;
	counts->heirs += header->type == PERF_RECORD_FORK;
	if (header->type != PERF_RECORD_READ)
		return;

	const struct thread_reading *reading =
		&container_of(header, const struct read_head, header)->reading;
	struct told_sum *told = intmap_get(&counts->told, reading->id);

	if (!told) {
		told = arena_copy(&counts->arena, &(struct told_sum){ 0 }, sizeof(*told));
		intmap_put(&counts->told, reading->id, told);
	}
	told->records++;
	told->sum.value += reading->value;
	told->sum.enabled += reading->enabled;
	told->sum.running += reading->running;
}

static struct told_sum told_of(const struct thread_counts *counts,
			       const struct event_handle *handle)
{
	const struct told_sum *told = intmap_get(&counts->told, handle->id);

	return told ? *told : (struct told_sum){ 0 };
}

static bool has_every_heir_told(const struct thread_counts *counts, const struct live_event *event,
				const struct target *target, size_t cpu)
{
	uint64_t records = 0;
	bool counts_here = false;

	for (size_t thread = 0; thread < target->threads.count; thread++) {
		const struct event_handle *handle = event_handle(event, target, cpu, thread);

		counts_here |= handle->fd >= 0;
		records += told_of(counts, handle).records;
	}
	return !event->attr.inherit || !counts_here || records == counts->heirs;
}

static void put_remainder(const struct thread_counts *counts, const struct live_event *event,
			  const struct event_handle *handle, const struct trailer *trailer,
			  struct outbuf *out)
{
	const size_t start = offsetof(struct read_head, reading);
	const struct thread_reading heirs = told_of(counts, handle).sum;
	struct read_head head = { { PERF_RECORD_READ }, trailer->pid, trailer->tid };
	ssize_t size = read(handle->fd, (uint8_t *)&head + start, sizeof(head) - start);

	if (size < (ssize_t)sizeof(head.reading))
		return;
	head.reading.value -= MIN(heirs.value, head.reading.value);
	head.reading.enabled -= MIN(heirs.enabled, head.reading.enabled);
	head.reading.running -= MIN(heirs.running, head.reading.running);
	side_record(out, &head, start + (size_t)size, NULL, event->attr.sample_type, trailer);
}

bool thread_counts_finish(const struct thread_counts *counts, const struct live_event *event,
			  const struct target *target, uint64_t time, struct outbuf *out)
{
	/* A group's counts are in its samples. */
	if (!counts->is_open || event->attr.read_format & PERF_FORMAT_GROUP)
		return true;
	for (size_t cpu = 0; cpu < target->cpus.count; cpu++)
		if (!has_every_heir_told(counts, event, target, cpu))
			return false;
	for (size_t cpu = 0; cpu < target->cpus.count; cpu++) {
		for (size_t i = 0; i < target->threads.count; i++) {
			const struct target_thread *thread = &target->threads.items[i];
			const struct event_handle *handle = event_handle(event, target, cpu, i);
			const struct trailer trailer = { (uint32_t)thread->pid,
							 (uint32_t)thread->tid,
							 (uint32_t)target->cpus.items[cpu], time,
							 handle->id };

			if (handle->fd >= 0)
				put_remainder(counts, event, handle, &trailer, out);
		}
	}
	return true;
}
