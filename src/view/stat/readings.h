/* `script` on counter data: a line for each event on each CPU for each thread, round by round. */
#pragma once

#include "base/sink.h"
#include "model/session.h"

enum readings_shown {
	/* Running totals; but scaled differences if the counts were recorded apart, as with -A. */
	READINGS_AS_PERF_SHOWS,
	READINGS_TOTALS,
	READINGS_DELTAS,
};

/* Reads the session. Its filter chooses among CPUs, threads and the times of rounds. */
struct error *readings_print(struct session *session, enum readings_shown shown,
			     const struct sink *sink);
