/* The options of `script` that are about the user's own code: Python, Perl and filters. */
#pragma once

#include "cli/command.h"
#include "cli/input.h"
#include "scripting/dlfilter.h"

struct handler_options {
	const char *script, *starter;
	bool lists, lists_filters;
	bool all_cpus; /* for a script that is named, and records */
	struct dlfilter_options filter;
};

/* clang-format off */
#define HANDLER_OPTIONS(options) \
	OPTION_HEADING("Scripts"), \
	OPTION_STRING('s', "script", "FILE", &(options)->script, \
		      "hand the samples to this Python or Perl script, which also gets\n" \
		      "the words after the options; '-s lang' lists the languages"), \
	OPTION_STRING('g', "gen-script", "LANGUAGE", &(options)->starter, \
		      "write a script in python or perl to start from; or give\n" \
		      "the name of its file, which ends in .py or .pl"), \
	OPTION_FLAG('l', "list", &(options)->lists, "list the bundled scripts"), \
	OPTION_FLAG('a', "all-cpus", &(options)->all_cpus, \
		    "record the whole system for a script that is named"), \
	OPTION_STRING(0, "dlfilter", "FILE", &(options)->filter.path, \
		      "keep the samples that this shared object chooses"), \
	OPTION_LIST(0, "dlarg", "TEXT", &(options)->filter.arguments, "an argument for it"), \
	OPTION_FLAG(0, "list-dlfilters", &(options)->lists_filters, \
		    "list those in this folder, and those that perf installed")
/* clang-format on */

static inline bool handlers_are_wanted(const struct handler_options *options)
{
	return options->script || options->starter || options->lists || options->lists_filters;
}

/* Does what the options ask. The invocation's operands are the script's. */
struct error *handlers_run(const struct handler_options *options, struct input_options *input,
			   struct invocation *invocation);
