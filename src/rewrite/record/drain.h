/* Moves records from the kernel's rings to the output, and counts what is kept and lost. */
#pragma once

#include "rewrite/record/binaries.h"
#include "rewrite/record/entry_clocks.h"
#include "rewrite/record/events.h"
#include "rewrite/record/losses.h"
#include "rewrite/record/output.h"
#include "rewrite/record/schedstat.h"

struct drain {
	struct recorded_events *events;
	struct record_output *output;
	struct mapped_files *files; /* or NULL */
	bool is_full;		    /* the output has reached its limit */

	uint64_t samples, first_time, last_time;
	struct final_losses lost;
	bool owes_names; /* some were lost, and the next round describes each process again */

	uint32_t own_pid, last_pid;
	unsigned marks_due;
	struct entry_clocks clocks;
	struct schedstat_poller schedstat;
	struct outbuf side; /* records on their way through `files` */
	uint64_t spare[UINT16_MAX / sizeof(uint64_t) + 1];
};

void drain_init(struct drain *drain, struct recorded_events *events, struct record_output *output,
		struct mapped_files *files);
void drain_free(struct drain *drain);

/* Writes names, maps and forks, giving build ids to the maps, and empties the buffer. */
struct error *drain_side_records(struct drain *drain, struct outbuf *records);
/* Writes the names and maps of the processes that are watched, as from before the recording. */
struct error *drain_running_processes(struct drain *drain);
/* Empties the tracking rings alone. */
struct error *drain_tracking(struct drain *drain);
/* Empties every ring, ends the round, and flushes. */
struct error *drain_round(struct drain *drain);
/*
 * A thread that waits makes no records, so these tell when watching began, and of which threads,
 * and when it ended. They write nothing unless it is threads that are watched, on every CPU.
 */
struct error *drain_start_marks(struct drain *drain);
struct error *drain_end_mark(struct drain *drain);
/* After the last round: writes the losses that the kernel had no later record to tell of. */
struct error *drain_losses(struct drain *drain);
