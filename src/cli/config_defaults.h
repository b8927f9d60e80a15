/*
 * What the keys of perf's configuration mean. Most stand for an option, which is applied through
 * the command's own row before those that were typed, and not at all where one of them says
 * otherwise. A key in the command's section that dwell does not obey gets a warning.
 */
#pragma once

#include "cli/options.h"
#include "view/report/options.h"

/* The keys that hold for any command. `may_page` overrides pager.COMMAND. */
struct error *config_apply_to_process(const char *command, bool may_page);
struct error *config_apply_to_options(const char *command, const struct option *options,
				      const option_uses *typed);
/* Before the options are parsed. Unlike -g, these keys do not demand that there be stacks. */
struct error *config_apply_to_graphs(struct graph_options *graph);
