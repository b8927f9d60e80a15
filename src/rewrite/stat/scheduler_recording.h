/* `sched stats record`: a file with no events, and two readings of the scheduler's counters. */
#pragma once

#include "rewrite/record/record.h"

/* Takes the path, workload, command line and reporter from `options`. No `cpus` is all of them. */
struct error *record_scheduler_counts(const struct record_options *options, const cpu_list *cpus,
				      int *workload_status);
