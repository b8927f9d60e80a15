/* dwell sched stats */
#pragma once

#include "cli/command.h"
#include "cli/input.h"

#define SCHED_STATS_USAGE                                                                          \
	"sched stats [record] [OPTIONS] [--] [COMMAND...]\n"                                       \
	"       dwell sched stats report [OPTIONS]\n"                                              \
	"       dwell sched stats diff [OPTIONS] [[OLD] NEW]"

/* `input` has the options that came before the word "stats". */
struct error *run_sched_stats(struct input_options *input, struct invocation *invocation);
