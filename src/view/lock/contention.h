/*
 * `dwell lock contention`: waits for locks, added up in perf's layout. A row by caller is one call
 * path, so a caller may have several. A thread's row counts a wait within another only once.
 */
#pragma once

#include "base/outbuf.h"
#include "model/session.h"

struct contention_options {
	bool by_thread, by_lock; /* with neither, by caller */
	/* Each is NULL, or as the option takes it. */
	const char *key, *fields, *types, *locks, *functions, *separator;
	unsigned most_rows; /* 0 for all */
	unsigned path_depth, skipped_frames;
	unsigned verbosity;
	bool omits_heading;
};

/* What needs no recording, for a command that should fail before it records. */
struct error *contention_check(const struct contention_options *options);
/* Reads the whole session. */
struct error *contention_report(struct session *session, const struct contention_options *options,
				struct outbuf *out);
