/*
 * Which of the events that carry paths are opened. The kernel has one for each call, and each takes
 * a descriptor for every watched thread on every CPU, so the calls are ranked by how much they
 * tell.
 *
 * A new thread pays some microseconds for each copy that it inherits. So on many CPUs they are
 * opened on the CPUs instead, if the user may (rewrite/record/cpu_paths.h). Otherwise all are
 * inherited: threads whose events differ cannot trade them at a switch, which then costs more than
 * twice as much.
 */
#pragma once

#include "rewrite/record/record.h"

#define NAMED_ENTRY "syscalls:sys_enter_"

/* Whether the names of descriptors depend on this call's path. */
bool path_names_descriptors(const char *call);
/* Puts the events from `first` on, which are all of such calls, in the order of their rank. */
void path_events_sort(struct event_list *list, size_t first);
/* Chooses between those ways, and drops as many of the last as 'ulimit -n' has no room for. */
struct error *path_events_fit(struct record_options *options, const struct reporter *reporter);
