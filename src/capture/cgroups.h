/*
 * Events that count only while a task of a control group, or of one below it, runs. The kernel has
 * those for whole CPUs alone. A group's name is its path in the hierarchy that has perf_event.
 */
#pragma once

#include "base/outbuf.h"
#include "capture/events.h"
#include "capture/target.h"

/*
 * -G: gives each name of a list to the next event, and an empty name leaves one out. A lone name
 * goes to all the events so far or, if there are none, to all that there will be. The list
 * borrows the text.
 */
struct error *events_assign_cgroups(struct event_list *list, const char *names);
/* --for-each-cgroup: repeats all the events for each of a list of names or patterns. */
struct error *events_repeat_for_cgroups(struct event_list *list, const char *names);
/* After the options: if all the user's events have one cgroup, those that dwell adds will too. */
void events_share_cgroup(struct event_list *list);
/* Gives it to those that have been added. events_open() does this. */
void events_spread_cgroup(struct event_list *list);
bool events_have_cgroups(const struct event_list *list);
/* Refuses cgroups where they cannot count. */
struct error *events_check_cgroups(const struct event_list *list, const struct target *target);

/* What perf_event_open(2) takes in place of a thread. */
struct error *cgroup_open(const char *name, int *fd);
/* Appends a CGROUP record for each that there is, as from before the recording. */
struct error *describe_cgroups(struct outbuf *out, uint64_t sample_type);
