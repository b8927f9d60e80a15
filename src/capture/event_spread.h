/* One event that was asked for may be several: one for each kind of core, or each box of a PMU. */
#pragma once

#include "capture/events.h"

/* Of one that is not open. */
struct live_event event_copy(const struct live_event *event);
/*
 * Makes groups of the events from `first` on. The kernel's groups cannot span PMUs, so each kind of
 * core or box gets its own, with a copy of the events that belong to none. `name` may be empty.
 */
void events_form_groups(struct event_list *list, size_t first, const char *name);
/* Makes them all one group, or one on each PMU. */
void events_group_all(struct event_list *list);
/*
 * Before they are opened on these CPUs: removes the events of the kinds of core that are not among
 * them, and has one of them read for any socket whose usual reader is not.
 */
void events_fit_to_cpus(struct event_list *list, const cpu_list *cpus);
/* Whether it would count on any of them. */
bool event_counts_on(const struct live_event *event, const cpu_list *cpus);
