/* Reads a perf.data file, directory or pipe, and yields its records in time order. */
#pragma once

#include "base/reporter.h"
#include "format/header.h"
#include "format/run.h"

struct recording_options {
	const char *path; /* NULL to read `fd`, which stays the caller's */
	int fd;
	const char *name; /* of `fd`, for messages; NULL for standard input */
	bool force;	  /* read it whoever owns it */
	bool file_order;  /* do not sort by time */
	bool stores_pipe; /* copy a pipe to a temporary file first, to read it twice */
	const struct reporter *reporter;
};

/* What has been read so far. */
struct recording_totals {
	uint64_t records[RECORD_TYPE_COUNT];
	uint64_t unknown_records;	  /* skipped */
	uint64_t orphan_samples;	  /* skipped: their id is no event's */
	uint64_t hardware_trace_bytes;	  /* not decoded */
	uint64_t out_of_order;		  /* delivered after a later record */
	uint64_t missing_user_chains;	  /* deferred, and never delivered */
	uint64_t partly_mapped_processes; /* whose maps the recorder gave up reading */
	uint64_t bytes_read, bytes_total; /* the total is 0 for a pipe */
};

enum read_state {
	READ_RECORD,
	READ_STREAK, /* the record has only its thread and time; see recording_take_streak() */
	READ_IDLE,   /* a pipe has nothing for now; the next call waits */
	READ_END,
};

struct recording;

struct error *recording_open(const struct recording_options *options, struct recording **recording);
void recording_close(struct recording *recording);
/* How to open it again while it is open, given how it was. A pipe needs `stores_pipe`. */
struct recording_options recording_reopening(const struct recording *recording,
					     const struct recording_options *options);
const struct header *recording_header(const struct recording *recording);
const struct recording_totals *recording_totals(const struct recording *recording);
/* A hash of all its bytes, whatever its name. A pipe must have been opened with `stores_pipe`. */
uint64_t recording_digest(struct recording *recording);
/* Fails if its file has shrunk or been overwritten, as the reader does at the end. Any thread. */
struct error *recording_check_unchanged(const struct recording *recording);

struct record_place {
	const char *file; /* the recording's name, or that of a file in its directory */
	uint64_t offset;  /* if it was compressed, that of the record which held it */
};

/* Of a record that has not been released. Any thread. */
struct record_place recording_place_of(struct recording *recording, const struct record *record);

/*
 * Before the first record: how many threads will lend a hand, and whether the reader takes streaks.
 * Some recordings have none, such as those whose samples are differences or wait for their stacks.
 */
void recording_prepare(struct recording *recording, unsigned threads, bool takes_streaks);

/* Decodes the next record. One thread at a time. */
struct error *recording_next(struct recording *recording, struct record *record,
			     enum read_state *state);

/*
 * After READ_STREAK: takes the streak out of the merge, which goes on with other records. If it is
 * not taken, its first sample comes next. Its record's level is the user's if any sample's is.
 */
struct run recording_take_streak(struct recording *recording);
/*
 * Keeps of a taken streak what comes before the latest record. The rest goes back into the merge.
 * Close each by the next record that is no sample, or by the end.
 */
void recording_close_streak(struct recording *recording, struct run *streak);
/* Samples of one event, address and CPU can come as the first of them, with all their periods. */
enum summed_samples {
	SUM_NONE,
	SUM_KERNELS,
	SUM_ALL
};

/*
 * On any thread: decodes a closed streak's samples into records that lie `stride` bytes apart, and
 * says how many that made. A sample whose id is no event's is left out.
 */
struct error *recording_decode_streak(struct recording *recording, const struct run *streak,
				      enum summed_samples summed, struct record *samples,
				      size_t stride, size_t *count);

/* Once every streak is decoded: completes the totals. Returns how many samples had no event. */
uint64_t recording_finish(struct recording *recording);

/* Does a little of the work that later calls would. False if there is none that costs no memory. */
bool recording_scan_ahead(struct recording *recording);

/* From any thread, even during recording_next(): spares that some work. False if there is none. */
bool recording_lend_a_hand(struct recording *recording);

/*
 * Records stay valid until they are released. A mark stands for all that were yielded before it
 * was taken.
 */
uint64_t recording_mark(struct recording *recording);
void recording_release(struct recording *recording, uint64_t mark);
