/*
 * A recording that goes to a series of files, or of which only the recent past is kept. The
 * recorder writes to an output as usual, which hands the records to a thread of the series' own,
 * so the disk does not hold up the rings until a large backlog has built up.
 *
 * Most functions take NULL, for a recording that is one plain file.
 */
#pragma once

#include "rewrite/record/drain.h"

struct series;

/*
 * Sets up `output`, and holds back SIGUSR2: call it before starting any thread. Both arguments
 * must outlive it. Close it even if this fails.
 */
struct error *series_open(const struct record_options *options,
			  const struct recorded_events *events, struct record_output *output,
			  struct series **series);
void series_close(struct series *series);

/* Once the events, and the triggers with them, are open. */
struct error *series_map_triggers(struct series *series);
/* Says that sampling has begun, which the triggers then do too. */
void series_start_watching(struct series *series);
/* Says that it has ended, however long the last records then take to come. */
void series_stop_watching(struct series *series);
/* Once nothing else can fail to start: the first file may replace an earlier recording. */
struct error *series_start(struct series *series);

/* Readable when SIGUSR2 has come; or -1. */
int series_fd(const struct series *series);
void series_take_signal(struct series *series);
/* Asks for one that ends now, as SIGUSR2 does. */
void series_snapshot(struct series *series);

/* Straight after each round. A file that has reached its limit makes the drain full. */
struct error *series_end_round(struct series *series, struct drain *drain, uint64_t wakeups);
/* Whether a snapshot is yet to be written. */
bool series_is_waiting(const struct series *series);
/* Whether a file has ended. It takes a few more rounds to be whole, so they should come soon. */
bool series_wants_rounds(const struct series *series);

/* These need a series. Writes the last file, and puts that in the summary in place of the whole. */
struct error *series_finish(struct series *series, struct record_summary *summary);
/* After that: the last file's output. */
const struct record_output *series_last_output(const struct series *series);
