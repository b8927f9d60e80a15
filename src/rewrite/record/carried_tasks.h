/*
 * What a carried state holds: carried_state.c keeps it up, and carried_description.c writes it out.
 * Each thread belongs to one process, which lasts as long as it has threads.
 */
#pragma once

#include "capture/side_records.h"
#include "format/schedstat_record.h"
#include "format/state_records.h"
#include "rewrite/record/carried_state.h"

/* A record, which the processes that inherit it share. */
struct kept_record {
	size_t users;
	uint64_t time, serial;
	struct perf_event_header header[];
};

struct kept_map {
	uint64_t start, end;
	struct kept_record *record;
};

struct carried_process {
	uint32_t pid, parent;
	size_t thread_count;
	VEC(struct kept_map) maps; /* oldest first, as one may lie over part of another */
	struct intmap states;	   /* kept records, by state_key() */
};

struct carried_thread {
	struct target_thread task;
	struct carried_process *process;
	struct intmap states;
	uint64_t ran_at, ended_at; /* or 0 */
	struct outbuf departure;   /* the sample of its switch at `ran_at`; or empty */
	uint64_t called_at;	   /* when it last entered or left a system call; or 0 */
	struct outbuf entry;	   /* the sample of the call that it entered then; or empty */
	struct schedstat_reading reading;
	bool has_reading, is_watched;
};

struct pending_record {
	uint64_t time;
	size_t offset;
};

struct carried_state {
	const struct record_times *times;
	const struct recorded_events *events;
	struct intmap switch_ids; /* of the events whose samples say where a thread waits */
	struct intmap call_ids;	  /* of both ends of system calls; `entries` is one of those */
	const struct live_event *entries;
	uint64_t blind_at; /* the latest loss or pause, in which a thread may have run */
	struct carried_process kernel; /* which also owns the states of the recording */
	struct intmap processes, threads;
	uint64_t serial;
	uint64_t next_end; /* the earliest `ended_at` */
	struct outbuf pending;
	VEC(struct pending_record) pending_order;
};

struct comm_head {
	struct perf_event_header header;
	uint32_t pid, tid;
};

typedef VEC(struct carried_thread *) carried_thread_list;

static inline carried_thread_list list_threads(const struct carried_state *state)
{
	carried_thread_list threads = { 0 };

	intmap_each(slot, &state->threads)
		vec_push(&threads, slot->value);
	return threads;
}

static inline const struct state_head *state_head_of(const struct perf_event_header *header)
{
	return container_of(header, const struct state_head, header);
}

static inline uint64_t sample_id_of(const struct perf_event_header *sample)
{
	return *(const uint64_t *)(sample + 1);
}
