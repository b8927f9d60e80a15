/*
 * Records what only /proc can tell of the watched processes, which it knows from the side records.
 *
 * Arguments are read after each exec. A process may by then have run another program, or left its
 * pid to a stranger, so they are written only once the tracking rings have been emptied again and
 * have shown neither. Descriptors are read when sampling starts, and then by turns, in a bounded
 * share of the time; it is the reader that knows which of them changed meanwhile.
 */
#pragma once

#include "capture/side_records.h"
#include "rewrite/record/events.h"

struct process_news {
	uint64_t time;
	uint32_t pid;
	enum {
		NEWS_FORK,
		NEWS_NAME,
		NEWS_EXEC,
		NEWS_EXIT
	} kind;
};

struct process_context {
	const struct recorded_events *events;
	bool wants_descriptors, reads_descriptors;

	VEC(struct process_news) news; /* from several rings, and so not yet in order */
	bool has_lost_news;

	struct intmap processes;	       /* by pid */
	VEC(struct context_process *) pending; /* whose arguments are not yet written */
	pid_list ended;			       /* remembered for a round, as rings are unordered */
	size_t ended_earlier;		       /* how many of those ended before this round */
	uint64_t round_times[2]; /* when the last two rounds ended, the latest first */

	pid_list turns; /* whose descriptors are still to be read in this cycle */
	uint64_t next_turn;
	struct outbuf records;
};

void context_init(struct process_context *context, const struct recorded_events *events);
void context_free(struct process_context *context);

/* For each side record. */
void context_see_record(struct process_context *context, const struct perf_event_header *header);
/* After the tracking rings were emptied. If true, empty them again before context_take(). */
bool context_read_arguments(struct process_context *context);
/* Appends the records that are ready. */
void context_take(struct process_context *context, struct outbuf *out);
void context_end_round(struct process_context *context);

/* Once system calls are being recorded. */
void context_start_descriptors(struct process_context *context);
/* Reads descriptors if that is due. Returns the most milliseconds to wait before the next call. */
uint64_t context_poll(struct process_context *context);
