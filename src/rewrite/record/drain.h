/*
 * Moves records from the kernel's rings to the output, and counts what is kept and lost.
 *
 * Every record enters by put() and leaves by write_out(). If stacks are unwound while recording, it
 * waits in a queue between the two, and leaves in a later round or at drain_flush().
 */
#pragma once

#include "capture/cycle_clock.h"
#include "rewrite/record/binaries.h"
#include "rewrite/record/entry_clocks.h"
#include "rewrite/record/events.h"
#include "rewrite/record/losses.h"
#include "rewrite/record/output.h"
#include "rewrite/record/process_context.h"
#include "rewrite/record/runtime_files.h"
#include "rewrite/record/schedstat.h"
#include "rewrite/record/signal_cut.h"
#include "rewrite/record/unwind_queue.h"

struct drain {
	struct recorded_events *events;
	struct record_output *output;
	struct mapped_files *files; /* or NULL */
	struct cycle_reading first_cycles;
	bool is_full; /* the output has reached its limit */

	uint64_t samples, first_time, last_time;
	uint64_t
		late_samples; /* written with their stack bytes, as they were not unwound in time */
	struct final_losses lost;
	uint64_t lost_before_snapshots; /* samples, when those were last renewed */
	bool owes_names; /* some were lost, and the next round describes each process again */

	uint32_t own_pid, last_pid;
	bool is_sampling;
	unsigned marks_due;
	struct entry_clocks clocks;
	struct schedstat_poller schedstat;
	struct signal_cut cut;
	struct sample_unwinder *unwinder; /* or NULL */
	struct unwind_queue *queue;	  /* NULL unless samples are unwound */
	VEC(uint64_t) heads; /* with a queue: of each ring of samples, as a round began */
	struct outbuf names;
	struct error *failure; /* from where none could be returned, for the next round */
	struct process_context context;
	struct runtime_files runtimes;
	struct outbuf side; /* records on their way through `files` */
	uint64_t spare[UINT16_MAX / sizeof(uint64_t) + 1];
};

void drain_init(struct drain *drain, struct recorded_events *events, struct record_output *output,
		struct mapped_files *files);
void drain_free(struct drain *drain);

/* Waits for the queue, so that the output has all that was drained. */
struct error *drain_flush(struct drain *drain);
/* After the last record, even one that failed: flushes, adds the last names, and stops unwinding.
 */
struct error *drain_finish(struct drain *drain);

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
/* After the last round: writes the counts that the kernel does not; see thread_counts.h. */
struct error *drain_thread_counts(struct drain *drain);
/* After the last round: writes the losses that the kernel had no later record to tell of. */
struct error *drain_losses(struct drain *drain);
