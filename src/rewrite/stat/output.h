/* The same counter records, to a recording and to whatever prints them. For stat.c alone. */
#pragma once

#include "rewrite/record/output.h"
#include "rewrite/stat/stat.h"

/* All zeros is one that has not been opened. */
struct stat_output {
	struct record_output recording;
	struct writer *display;
};

/* Writes all that comes before the counts. A file has no name yet. */
struct error *stat_output_open(struct stat_output *output, const struct counting_options *options,
			       const struct target *target);
/* Writes whole records at once, and empties the buffer. */
struct error *stat_output_write(struct stat_output *output, struct outbuf *records);
/* Completes a file, even after a failure, and frees everything. */
struct error *stat_output_close(struct stat_output *output);
