/* The options of `script` that are about Python and Perl. */
#pragma once

#include "cli/command.h"
#include "cli/input.h"

struct handler_options {
	const char *script, *starter;
	bool lists;
};

/* clang-format off */
#define HANDLER_OPTIONS(options) \
	OPTION_HEADING("Scripts"), \
	OPTION_STRING('s', "script", "FILE", &(options)->script, \
		      "hand the samples to this Python or Perl script, which also gets\n" \
		      "the words after the options; '-s lang' lists the languages"), \
	OPTION_STRING('g', "gen-script", "LANGUAGE", &(options)->starter, \
		      "write a script in python or perl to start from"), \
	OPTION_FLAG('l', "list", &(options)->lists, "list the bundled scripts")
/* clang-format on */

static inline bool handlers_are_wanted(const struct handler_options *options)
{
	return options->script || options->starter || options->lists;
}

/* Does what the options ask. The invocation's operands are the script's. */
struct error *handlers_run(const struct handler_options *options, struct input_options *input,
			   struct invocation *invocation);
