/* Why the kernel refused an event, and what would make it agree. */
#pragma once

#include "capture/events.h"
#include "capture/target.h"

/* `code` is the errno of perf_event_open(2). The error's own is as events_open() describes. */
RETURNS_ERROR struct error *refusal_explain(const struct live_event *event,
					    const struct target *target, int code);
/* The capability that would stand for any level of kernel.perf_event_paranoid, as it now is. */
const char *refusal_capability(void);
/* Whether this process has the rights to watch whole CPUs. It opens nothing. */
bool may_watch_cpus(void);
/* One of the sysctls kernel.NAME, or `otherwise`. */
int64_t kernel_setting(const char *name, int64_t otherwise);
