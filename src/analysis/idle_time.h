/*
 * The time that threads only waited for work, as analysis/chains/idle_places.h recognises it. What
 * is set aside is in no span, so shares are of the time that was spent on work. --time and --cpu
 * narrow it as they do a total, and the other filters do not.
 */
#pragma once

#include "base/outbuf.h"
#include "base/reporter.h"

struct idle_time {
	uint64_t time;
	size_t threads; /* that had some of it */
};

/* "Idle: 41.200 s in 14 threads that waited for work, set aside; --show-idle keeps it" */
void out_idle_time(struct outbuf *out, struct idle_time idle);
/* That line, for a view with no place for it. Says nothing if there is no such time. */
void report_idle_time(const struct reporter *reporter, struct idle_time idle);
