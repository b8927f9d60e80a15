/* `inject`: a copy of a recording in which other tools see dwell's weights as periods. */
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
	bool build_ids;
	const char *symfs; /* where to read those, or NULL */
	const struct sink *sink;
	bool pipe_format;
};

/* Whether the recording declares the events of INJECT_COUNTED_WAITS. */
bool inject_declares_counted_waits(const struct header *header);
/* Runs the session to learn whether any of them arrived. */
struct error *inject_find_counted_waits(struct session *session, bool *found);

/* Runs the session. */
struct error *inject(struct session *session, const struct inject_options *options);
