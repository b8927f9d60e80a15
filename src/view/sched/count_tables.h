/*
 * The tables of `sched stats`, in perf's layout: how much each counter rose between two readings.
 * A summary is the mean of the CPUs, and its ratios come from that mean before it is rounded.
 */
#pragma once

#include "capture/cpus.h"
#include "format/scheduler_counts.h"

struct count_table_options {
	const cpu_list *cpus; /* all, if it is empty */
	bool explains;	      /* a few words in place of each counter's name */
	const struct reporter *reporter;
};

/* With `other`, which may be NULL, only the summaries of the two, side by side. */
struct error *sched_count_tables(const struct scheduler_counts *counts,
				 const struct scheduler_counts *other,
				 const struct count_table_options *options,
				 const struct sink *output);
