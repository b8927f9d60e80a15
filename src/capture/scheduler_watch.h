/*
 * Reads /proc/schedstat before and after a command. The kernel counts only while
 * kernel.sched_schedstats is 1. If that has to be set, a process of its own puts it back, so that
 * this happens however dwell ends.
 */
#pragma once

#include "format/scheduler_counts.h"

/* Adds the lines of the file's text, which it cuts up, to an empty reading of `counts`. */
struct error *scheduler_counts_parse(struct scheduler_counts *counts, char *text,
				     struct counts_reading *reading);

/*
 * Fills zeroed counts, which must be freed even if it fails. With no words in `command`, it waits
 * for a signal. `status` is the command's.
 */
struct error *scheduler_watch(struct scheduler_counts *counts, char *const *command,
			      const struct reporter *reporter, int *status);
