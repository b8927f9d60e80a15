/* Finds the time in any of the kernel's records that this recorder's events make. */
#pragma once

#include "rewrite/record/drained_records.h"
#include "rewrite/record/events.h"

struct record_times {
	uint64_t sample_type;		/* of the first event */
	struct intmap unlike_the_first; /* ids whose trailers differ, by having the CPU or not */
};

void record_times_init(struct record_times *times, const struct recorded_events *events);
void record_times_free(struct record_times *times);

/* The words that follow one another in each sample, and in each trailer. */
struct record_stamp {
	uint32_t pid, tid;
	uint64_t time; /* 0 for what was so before the recording began */
};

static inline const struct record_stamp *record_stamp_of(const struct record_times *times,
							 const struct perf_event_header *header)
{
	const uint64_t *words = (const uint64_t *)header;
	const uint64_t *end = words + header->size / sizeof(uint64_t);
	bool has_id = times->sample_type & PERF_SAMPLE_IDENTIFIER;
	bool has_cpu = times->sample_type & PERF_SAMPLE_CPU;

	if (header->type == PERF_RECORD_SAMPLE) /* after the header, the id and the address */
		return (const struct record_stamp *)(words + 2 + has_id);
	if (has_id && intmap_get(&times->unlike_the_first, end[-1]))
		has_cpu = !has_cpu;
	return (const struct record_stamp *)(end - has_id - has_cpu) - 1;
}
