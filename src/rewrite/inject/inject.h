/* `inject`: a copy of a recording in which other tools see what dwell works out. */
#pragma once

#include "base/sink.h"
#include "model/consumer.h"

enum injection {
	INJECT_NOTHING,
	INJECT_COUNTED_WAITS, /* each sched_stat_* length, on the thread's last sched_switch */
	INJECT_WAITS,	      /* each wait's length, on the sample that began it */
	INJECT_SYSCALL_TIME,  /* each call's length, on its entry */
};

struct inject_options {
	enum injection injection;
	bool build_ids, ids_in_mappings;
	const char *known_ids; /* "ID PATH,...", or NULL */
	const char *symfs;     /* where to read the others, or NULL */
	/* A session that mark_needed_binaries() has run, to drop the mappings of others; or NULL.
	 */
	struct session *needed;
	/* These three go only with INJECT_NOTHING, and a session that expands no inlined calls. */
	bool jit, unwinds, moves_addresses;
	const char *folder; /* of the output */
	const struct sink *sink;
	bool pipe_format;
};

/* Whether the recording declares the events of INJECT_COUNTED_WAITS. */
bool inject_declares_counted_waits(const struct header *header);
/* Runs the session to learn whether any of them arrived. */
struct error *inject_find_counted_waits(struct session *session, bool *found);

/* Runs the session. */
struct error *inject(struct session *session, const struct inject_options *options);
