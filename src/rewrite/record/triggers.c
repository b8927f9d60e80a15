#include "rewrite/record/triggers.h"

#include <unistd.h>

#include "capture/attach.h"

struct trigger_sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
};

struct error *triggers_open(struct event_list *events, const struct target *target, clockid_t clock,
			    bool on_exec)
{
	if (!events->all.count)
		return NULL;
	vec_each(event, &events->all) {
		struct perf_event_attr *attr = &event->attr;

		if (event->tool)
			return error_new("%s has no samples, so it cannot be a trigger",
					 event->name);
		attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		attr->sample_period = attr->sample_period ?: 1;
		attr->use_clockid = 1;
		attr->clockid = clock;
	}
	return events_open(events, target, on_exec);
}

struct error *triggers_map(struct triggers *triggers, const struct target *target)
{
	if (!triggers->events->all.count)
		return NULL;
	return rings_map(&triggers->rings, triggers->events, target, (size_t)getpagesize());
}

void triggers_enable(const struct triggers *triggers, const struct target *target)
{
	if (triggers->events->all.count && !triggers->events->all.items->attr.enable_on_exec)
		attach_enable(triggers->events, target);
}

uint64_t triggers_take(struct triggers *triggers)
{
	uint64_t spare[UINT16_MAX / sizeof(uint64_t) + 1], first = 0;
	/* Writing one file must not ask for the next. */
	const uint32_t own_pid = triggers->rings.count ? (uint32_t)getpid() : 0;

	vec_each(ring, &triggers->rings) {
		uint64_t head = ring_head(ring);

		for (struct bytes run; (run = ring_peek(ring, head, (uint8_t *)spare)).size;) {
			const struct trigger_sample *sample = (const void *)run.data;

			if (sample->header.type == PERF_RECORD_SAMPLE && sample->pid != own_pid)
				first = MIN(first ?: UINT64_MAX, sample->time);
			ring_release(ring, sample->header.size);
		}
	}
	return first;
}
