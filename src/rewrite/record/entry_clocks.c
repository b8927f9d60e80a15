#include "rewrite/record/entry_clocks.h"

#include "analysis/syscalls/syscall_events.h"
#include "base/text.h"
#include "capture/side_records.h"
#include "format/call_events.h"
#include "rewrite/record/drained_records.h"

static bool is_call_end(const struct live_event *event, const char *raw, const char *named)
{
	return event->tracepoint &&
	       (!strcmp(event->tracepoint, raw) || starts_with(event->tracepoint, named));
}

bool events_have_call_exits(const struct event_list *list)
{
	vec_each(event, &list->all)
		if (is_call_end(event, "raw_syscalls:sys_exit", "syscalls:sys_exit_") ||
		    attr_is_call_event(&event->attr))
			return true;
	return false;
}

static bool needs_clock(struct live_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return (is_call_end(event, "raw_syscalls:sys_enter", "syscalls:sys_enter_") ||
		attr_is_call_event(attr)) &&
	       attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->freq &&
	       attr->sample_period == 1 && !event_leader(event)->attr.pinned;
}

static struct live_event clock_for(const struct live_event *entry, uint64_t trailer)
{
	struct live_event clock = { .attr = entry->attr,
				    .name = xstrdup(entry->name),
				    .tracepoint = xstrdup(entry->tracepoint),
				    .filter = entry->filter ? xstrdup(entry->filter) : NULL };

	clock.attr.sample_type = PERF_SAMPLE_IP | trailer;
	clock.attr.read_format &= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	clock.attr.inherit_stat = 0;
	/* Pinned events go on a CPU first, and a tracepoint serves the latest to come first. */
	clock.attr.pinned = 1;
	return clock;
}

void entry_clocks_add(struct event_list *list, uint64_t trailer)
{
	size_t count = events_have_call_exits(list) ? list->all.count : 0;

	for (size_t i = 0; i < count; i++) {
		struct live_event *entry = &list->all.items[i];

		if (!needs_clock(entry))
			continue;
		entry->attr.config1 = ENTRY_TIMED_AFTER_STACK;

		struct live_event clock = clock_for(entry, trailer);

		vec_push(&list->all, clock);
	}
}

static bool is_marked(const struct live_event *event)
{
	return event->tracepoint && event->attr.config1 == ENTRY_TIMED_AFTER_STACK;
}

bool event_is_entry_clock(const struct live_event *event)
{
	return is_marked(event) && !(event->attr.sample_type & PERF_SAMPLE_RAW);
}

void entry_clocks_init(struct entry_clocks *clocks, const struct event_list *list,
		       const struct target *target)
{
	*clocks = (struct entry_clocks){ list, target };
	vec_each(event, &list->all)
		vec_each(handle, &event->handles)
			if (handle->fd >= 0 && is_marked(event))
				intmap_put(&clocks->events, handle->id, event);
	vec_extend(&clocks->losses_taken_back, target->cpus.count);
}

void entry_clocks_free(struct entry_clocks *clocks)
{
	intmap_free(&clocks->events);
	vec_free(&clocks->losses_taken_back);
	outbuf_free(&clocks->merged);
}

static uint64_t lost_by_clocks(const struct entry_clocks *clocks, size_t cpu)
{
	uint64_t sum = 0;

	vec_each(event, &clocks->list->all)
		if (event_is_entry_clock(event))
			sum += event_lost_on_cpu(event, clocks->target, cpu);
	return sum;
}

/* A clock's sample finds no room only after its entry has found none, so they are half at most. */
static void take_back_losses(struct entry_clocks *clocks, struct ring *ring, struct lost_head *lost)
{
	size_t cpu = 0;

	if (lost->count < 2)
		return;
	while (clocks->target->cpus.items[cpu] != ring->cpu)
		cpu++;

	uint64_t *taken = &clocks->losses_taken_back.items[cpu];
	uint64_t total = MAX(lost_by_clocks(clocks, cpu), *taken);
	uint64_t share = MIN(total - *taken, lost->count / 2);

	*taken += share;
	lost->count -= share;
	ring->lost_told -= share;
}

struct bytes entry_clocks_merge(struct entry_clocks *clocks, struct ring *ring,
				struct bytes records, uint64_t *samples)
{
	if (!clocks->events.count || !records.size)
		return records;

	uint8_t *start = (uint8_t *)out_reserve(&clocks->merged, records.size), *to = start;
	const struct live_event *previous_entry = NULL;
	struct identified_sample *previous = NULL;

	for (size_t at = 0; at < records.size;) {
		const struct identified_sample *record = (const void *)(records.data + at);
		const struct live_event *event = record->header.type == PERF_RECORD_SAMPLE
							 ? intmap_get(&clocks->events, record->id)
							 : NULL;

		at += record->header.size;
		if (event && event_is_entry_clock(event)) {
			if (previous_entry && previous_entry->attr.config == event->attr.config &&
			    previous_entry->attr.config2 == event->attr.config2 &&
			    previous->tid == record->tid)
				previous->time = record->time;
			--*samples;
			continue;
		}
		previous_entry = event;
		previous = memcpy(to, record, record->header.size);
		to += record->header.size;
		if (record->header.type == PERF_RECORD_LOST)
			take_back_losses(clocks, ring, (struct lost_head *)previous);
	}
	return (struct bytes){ start, (size_t)(to - start) };
}
