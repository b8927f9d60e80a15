/* What makes a recording a series of files, or a flight recorder. All zeros is one plain file. */
#pragma once

#include "capture/events.h"

/* A whole recording in memory, of the time between two moments on its clock. */
struct viewed_file {
	int fd;
	uint64_t start, end;
};

/* Takes a flight recorder's files in place of the disk. */
struct series_viewer {
	/* On another thread. The descriptor is then the viewer's. */
	void (*take)(struct series_viewer *self, struct viewed_file file);
	uint64_t first_wait; /* before the first file, in place of `switch_time` */
	_Atomic uint64_t
		keep_time; /* in place of the options', as it may change. 0: each record once */
};

/* A timed call, which was under way from `start` to `end`. */
struct noted_call {
	const char *function;
	int32_t tid;
	uint64_t start, end;
	bool has_returned; /* at `end` */
};

struct slow_call_tally {
	uint64_t count;
	struct noted_call slowest;
	uint64_t slower_than;
	bool lacks_start; /* its file begins after the slowest did */
};

struct series_options {
	/* With any of these three, only the recent past is kept. */
	uint64_t keep_time, keep_size; /* nanoseconds and bytes */
	bool overwrite;		       /* as much as the rings hold, and nothing is written twice */

	/* What ends a file, besides SIGUSR2. */
	uint64_t switch_time, switch_size;
	struct event_list triggers; /* which the recorder takes over */
	uint64_t slower_than; /* a timed call that is; then no file is written merely at the end */

	struct series_viewer *viewer; /* or NULL; it needs `keep_size` */
	bool stamps_last_file;	      /* as the others always are */
	unsigned most_files;	      /* or 0 */
	/* On another thread, for each file but the last, once it is whole. Or NULL. */
	void (*tell_file)(const char *path, uint64_t wakeups);
	/* With `slower_than`, these two as well: what a file is for, and at the end all calls. */
	void (*tell_slow_calls)(const char *path, const struct slow_call_tally *calls);
	void (*tell_all_calls)(const struct slow_call_tally *returned, uint64_t slow_count);
};

static inline bool series_keeps_last(const struct series_options *options)
{
	return options->keep_time || options->keep_size || options->overwrite;
}

static inline bool series_is_wanted(const struct series_options *options)
{
	return series_keeps_last(options) || options->stamps_last_file;
}
