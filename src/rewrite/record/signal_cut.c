#include "rewrite/record/signal_cut.h"

#include "capture/workload.h"

/* The kernel signals a group one by one, and may come to dwell last. */
#define GROUP_SIGNAL_TIME (2 * NS_PER_MS)

void signal_cut_init(struct signal_cut *cut, const struct recorded_events *events)
{
	/* What was attached to is not signalled, and the recorder may take a last look at it. */
	if (!events->options->ends_before_signal || events->target.kind == TARGET_TASKS)
		return;
	cut->events = events;
	cut->clear_at = cut->passed_at = recorded_time_now(events);
	record_times_init(&cut->times, events);
}

void signal_cut_free(struct signal_cut *cut)
{
	record_times_free(&cut->times);
	outbuf_free(&cut->kept);
}

void signal_cut_look(struct signal_cut *cut, bool has_come)
{
	if (!cut->events || cut->time)
		return;

	uint64_t now = recorded_time_now(cut->events);

	if (has_come || stop_signal_is_pending())
		cut->time = MAX(cut->clear_at - GROUP_SIGNAL_TIME, cut->passed_at);
	else
		cut->clear_at = now;
}

struct bytes signal_cut_apply(struct signal_cut *cut, struct bytes records, uint64_t *samples)
{
	signal_cut_look(cut, false);
	if (!cut->time) {
		cut->passed_at = cut->clear_at;
		return records;
	}
	cut->kept.size = 0;
	records_each(header, records) {
		const uint64_t *time = &record_stamp_of(&cut->times, header)->time;
		size_t time_at =
			cut->kept.size + (size_t)((const char *)time - (const char *)header);

		if (*time > cut->time && header->type != PERF_RECORD_LOST) {
			*samples -= header->type == PERF_RECORD_SAMPLE;
			continue;
		}
		out_bytes(&cut->kept, header, header->size);
		if (*time > cut->time) /* A loss is told only after it. */
			memcpy(cut->kept.data + time_at, &cut->time, sizeof(cut->time));
	}
	return outbuf_bytes(&cut->kept);
}
