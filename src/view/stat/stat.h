/* What `stat` prints, whether the counts are live or from a recording. */
#pragma once

#include "analysis/counters/counters.h"
#include "base/sink.h"

/* All zeros is a table of the counts as they were recorded. */
struct stat_options {
	enum aggregation aggregation;
	const char *separator; /* of values, for programs; or NULL */
	bool json;
	bool plain_numbers; /* without the locale's digit separators */
	bool summary;	    /* after the intervals */
	bool unlabelled_summary;
	bool clears_screen; /* before each interval */
	bool averages_runs; /* each round is a run of the same command */
	bool lists_runs;
	bool times_only;
	bool metrics_only;
	bool shows_core_threads; /* each with its core's sum, for an event with the term percore */
	bool shows_readings;	 /* before each round, as the kernel gave them */
	bool is_of_a_pipe;	 /* and headed so, whatever was counted */
	bool shows_start;	 /* the date, as a log should */
};

/* Reads the session's counter data, and prints each round as it comes. */
struct error *stat_print(struct session *session, const struct stat_options *options,
			 const struct sink *sink);
