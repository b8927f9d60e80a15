/*
 * The files of a series, one at a time: each is begun from a window, given records, and finished
 * under its name. One that is written as the recording goes lies at the output's own path until
 * then, so a kill leaves it readable. One of the flight recorder's has no name until it is whole.
 */
#pragma once

#include "rewrite/record/output.h"
#include "rewrite/record/recent_records.h"

struct series_files {
	const struct record_options *options;
	const struct recorded_events *events;
	struct writer *description; /* whose events and features each file gets */
	struct record_output output;
	VEC(char *) finished; /* the newest, as far as they are limited */

	/* Of the present file, or else the last. */
	uint64_t samples, first_time, last_time;
	bool is_full; /* it has reached its limit, and takes no more */
	struct writer_totals totals;
};

/* Makes sure that a file can be written, and writes nothing. */
struct error *series_files_open(struct series_files *files);
/* Safe on all zeros. */
void series_files_close(struct series_files *files);

/* Writes the window's state. `watched_since` is when sampling began, or UINT64_MAX. */
struct error *series_file_begin(struct series_files *files, const struct record_window *window,
				uint64_t watched_since);
/* Writes those of the piece's records that are before `end`. */
struct error *series_file_write(struct series_files *files, const struct record_window *window,
				const struct window_piece *piece, uint64_t end);
/*
 * `end` is until when threads were watched, or 0. Gives the file the time in its name if
 * `is_stamped`, and removes the oldest if there are too many.
 */
struct error *series_file_finish(struct series_files *files, uint64_t end, bool is_stamped);
/* Instead, for one that is in memory: hands it to the viewer. */
struct error *series_file_show(struct series_files *files, uint64_t start, uint64_t end);

static inline const char *series_last_path(const struct series_files *files)
{
	return vec_last(&files->finished);
}
