/* Machines with a PMU for each kind of core: hybrid Intel CPUs, and Arm's big.LITTLE. */
#pragma once

#include "capture/events.h"
#include "capture/kernel_files.h"

/* The PMUs of those kinds that have a CPU online; empty if all cores are alike. */
name_list core_kinds(void);

/*
 * A generic event names its kind of core in the upper half of its config, which Arm's PMUs take
 * only from Linux 6.6. Whether the event is such a one, on a PMU that may not.
 */
bool core_kind_may_be_refused(const struct live_event *event);
/* Makes a copy of its attr ask an older kernel for the same; false if nothing does. */
bool core_kind_rephrase(const struct live_event *event, bool follows_task,
			struct perf_event_attr *attr);
