/* The command line of `record`, and of the commands that add to it. Parsing opens no event. */
#pragma once

#include "cli/live.h"

/* It starts as all zeros. */
struct record_arguments {
	struct record_options options;
	bool is_quiet, is_dry_run;
};

/* `more` are rows that come first; or NULL. Free the result even if this fails. */
struct error *record_arguments_parse(struct record_arguments *record, const char *name,
				     const struct option *more, struct arguments *arguments);
void record_arguments_free(struct record_arguments *record);
