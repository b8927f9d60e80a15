/*
 * dwell's own record of what /proc said of a watched thread. It is a READ record of no counts,
 * which perf passes over; the trailer gives the thread and the time. One with no time says only
 * that others will follow.
 */
#pragma once

#include "format/record.h"

enum {
	MISC_SCHEDSTAT = 1 << 12,
	SCHEDSTAT_VERSION = 1,
};

/* All times are in nanoseconds. */
struct schedstat_reading {
	uint64_t run_delay; /* on a run queue since its birth; SCHEDSTAT_GONE if it has ended */
	/* Since the thread's previous reading; each is 0 if that was not seen. */
	uint64_t asleep_at; /* when it was last seen not to be ready to run */
	uint64_t ready_at;  /* when it was first seen ready after that */
};

#define SCHEDSTAT_GONE UINT64_MAX

struct schedstat_head {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t counts[3]; /* zeros, where perf looks for a value, an id and a loss */
	uint64_t version;
	struct schedstat_reading reading;
};

/* False for any other record. */
static inline bool record_schedstat(const struct record *record, struct schedstat_reading *reading)
{
	if (record->type != PERF_RECORD_READ || record->misc != MISC_SCHEDSTAT)
		return false;

	struct cursor body = record_body(record);

	cursor_take(&body, offsetof(struct schedstat_head, version) - RECORD_HEADER_SIZE);

	uint64_t version = cursor_u64(&body);

	reading->run_delay = cursor_u64(&body);
	reading->asleep_at = cursor_u64(&body);
	reading->ready_at = cursor_u64(&body);
	return version == SCHEDSTAT_VERSION && !body.overrun;
}
