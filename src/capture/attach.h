/* Makes sure that each thread of a running process is watched, and that none is watched twice. */
#pragma once

#include "base/reporter.h"
#include "capture/open.h"

/* Events that are open on a target's threads, on these CPUs. */
struct attached_events {
	struct event_list *list;
	const cpu_list *cpus;
};

/*
 * Call it once all the events are open, and before they are enabled or mapped. If threads have
 * started since the target was resolved, it changes the target's threads and the events' handles.
 * It also tells of the children that are left out. It does nothing without -p.
 */
struct error *attach_complete(struct target *target, const struct attached_events *sets,
			      size_t set_count, const struct reporter *reporter);
/* events_enable(), for a target that may be starting threads. */
void attach_enable(const struct event_list *list, const struct target *target);
