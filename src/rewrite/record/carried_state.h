/*
 * What the records before some moment have left true: threads, their names and their waits, maps,
 * the kernel's symbols, and dwell's records of state. A file that starts at that moment starts with
 * it. What has ended is forgotten, so its size follows what is alive and not how long the recording
 * is.
 */
#pragma once

#include "rewrite/record/record_times.h"

struct carried_state;

struct carried_state *carried_state_new(const struct record_times *times,
					const struct recorded_events *events);
/* Takes NULL. */
void carried_state_free(struct carried_state *state);

/* Give it every record before a moment, in any order, and then advance to that moment. */
void carried_state_add(struct carried_state *state, const struct perf_event_header *header);
void carried_state_advance(struct carried_state *state, uint64_t time);
/* The records of some exits are lost or never made. This asks which threads have gone. */
void carried_state_find_gone(struct carried_state *state);

/* Appends it all, with the time 0. */
void carried_state_describe(const struct carried_state *state, struct outbuf *out);
/* Appends the records that say which threads were being watched at `time`. */
void carried_state_mark_watched(const struct carried_state *state, uint64_t time,
				struct outbuf *out);
