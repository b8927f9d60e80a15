/* perf_event_open(2) for a list of events, on whatever kernel this is. */
#pragma once

#include "capture/events.h"
#include "capture/target.h"

/*
 * Opens the events that are not yet open, on each CPU and thread of the target. The caller has set
 * what it wants of sampling and read_format; this sets `inherit`, `disabled` and, if `on_exec` and
 * the target is a workload, `enable_on_exec`. Otherwise they wait for events_enable().
 *
 * Each attr and name is left as it was opened: what an older kernel lacks is dropped if it can be
 * done without, and an event becomes ":u" if the user may not watch the kernel. A refusal names
 * the setting or capability that would lift it. Its code is EOPNOTSUPP if the machine lacks the
 * event, and EACCES if the user may not have it. An optional event that fails in either way is
 * left with `is_open` false, and so are the members of a group that it leads.
 */
struct error *events_open(struct event_list *list, const struct target *target, bool on_exec);
void events_enable(const struct event_list *list);
void events_disable(const struct event_list *list);
void events_disable_those_off(const struct event_list *list);
/* After this the list can be opened again. */
void events_close(struct event_list *list);

/* Of an open event, by index into the target's CPUs and threads. A CPU-wide one is on no thread. */
static inline const struct event_handle *
event_handle(const struct live_event *event, const struct target *target, size_t cpu, size_t thread)
{
	static const struct event_handle none = { .fd = -1 };

	if (event->is_cpu_wide && target->kind != TARGET_CPUS)
		return &none;
	return &event->handles.items[cpu * target->threads.count + thread];
}

/* Whether this user could open an event on a process, if only as ":u" or on one kind of core. */
bool events_available(const char *text);
