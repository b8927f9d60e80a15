/* The fields of /proc/PID/stat that dwell uses. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct process_stat {
	char state;
	uint64_t start; /* in clock ticks since the boot */
};

/* Takes NULL. False unless the text has all the fields. */
bool process_stat_parse(const char *text, struct process_stat *stat);
/* False if there is no such process. */
bool process_stat_read(pid_t pid, struct process_stat *stat);
